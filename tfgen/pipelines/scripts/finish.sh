# Shows why jobs failed, and deletes those that still run.
# Arguments: a jq program that gives a job's state, then each job and the selector of its pods.
set -eu
last_lines() {
  # Of the container that failed first, since the others usually fail because it is gone.
  crash=$(kubectl get pods --selector="$1" --output=json | jq -c '
    [.items[] | .metadata.name as $pod
      | .status | (.initContainerStatuses, .containerStatuses) | .[]?
      | {$pod, name, previous: (.state.terminated == null)}
        + (.state.terminated // .lastState.terminated // {previous: false})]
    | (map(select(.exitCode // 0 | . != 0)) | min_by(.finishedAt)) // last // empty')
  [ -n "$crash" ] || return 0
  field() { printf %s "$crash" | jq -r "$1"; }
  field '"pod \(.pod), container \(.name), exit code \(.exitCode // "none"):"'
  # The termination message holds the end of the log too, and outlasts the pod's node.
  kubectl logs "$(field .pod)" --container="$(field .name)" --previous="$(field .previous)" \
    --tail=30 | grep . || field '.message // empty'
}
program=$1
shift
while [ $# -gt 0 ]; do
  job=$1 pods=$2
  shift 2
  live=$(kubectl get "$job" --ignore-not-found --output=json)
  state=$(printf %s "$live" | jq -r "$program")
  case $state in "" | succeeded) continue ;; esac
  echo "$job: $state"
  printf %s "$live" | jq -r '.status.conditions[]?
    | select(.status == "True" and .message) | "\(.type): \(.message)"' || true
  [ -z "$pods" ] || last_lines "$pods" || true
  [ "$state" = failed ] || kubectl delete "$job" --ignore-not-found --wait=false
done
