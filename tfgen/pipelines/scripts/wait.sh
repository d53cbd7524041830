# Waits for a job to end.
# Arguments: a jq program that gives a job's state, and the job.
set -eu
while :; do
  live=$(kubectl get "$2" --output=json)
  case $(printf %s "$live" | jq -r "$1") in
    succeeded) exit 0 ;;
    failed) echo "$2 failed" >&2; exit 1 ;;
  esac
  sleep 5
done
