# Shows why jobs failed, and deletes those that still run. STATE is a jq program.
# Arguments: the names of runs, which label their objects of the kinds in RESOURCES.
set -eu
cd /tmp
. ./explain.sh
[ -n "$RESOURCES" ] || exit 0
for run; do
  kubectl get "$RESOURCES" --selector="tfgen.dev/pipeline-run=$run" --output=json >.all
  jq -c ".items[] | select(($STATE) != \"succeeded\")" .all >.unfinished
  while IFS= read -r job; do
    printf %s "$job" >.job
    state=$(jq -r "$STATE" .job)
    if [ "$state" = failed ] && was_evicted; then state="failed because a pod was evicted"; fi
    echo "$(jq -r '"\(.kind)/\(.metadata.name)"' .job): $state"
    explain || true
    [ "$state" != running ] || kubectl delete --filename=.job --ignore-not-found --wait=false
  done <.unfinished
  # A sweep that was stopped still shows the results that it has.
  [ -z "${IS_SWEEP:-}" ] || kubectl get configmap "$run" --ignore-not-found --output=json |
    jq -c '.data[]? | fromjson | del(.after)'
done
