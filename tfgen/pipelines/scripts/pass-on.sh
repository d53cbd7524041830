# Repeats an earlier step's outputs. Arguments: the name and the value of each.
set -eu
mkdir -p /tmp/outputs && cd /tmp/outputs
while [ $# -gt 0 ]; do
  printf %s "$2" >"$1"
  shift 2
done
