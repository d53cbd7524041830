# Refuses input values that would change the shape of a manifest.
# Arguments, for each input: its name, its value, what it must not match, and advice.
set -eu
while [ $# -gt 0 ]; do
  is_bad=$(jq -n --arg value "$2" --argjson pattern "$3" '$value | test($pattern)')
  if [ "$is_bad" = true ]; then
    echo "the input $1 must be $4" >&2
    exit 3
  fi
  shift 4
done
