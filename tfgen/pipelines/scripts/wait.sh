# Waits for JOB, starts it again if a pod was evicted, and reads its outputs. It never creates a
# job that is gone, so a retry of this step cannot train twice.
# STATE is a jq program. In a sweep, the result goes to the ConfigMap RECORD under INDEX.
set -eu
mkdir -p /tmp/outputs && cd /tmp/outputs
. ./explain.sh
. ./publish.sh
# The operator has no timer for a job's deadline. Time in a queue does not count.
seconds_used() {
  jq --argjson began "$began" '
    def condition($status): .status.conditions[]?
      | select(.type == "Suspended" and .status == $status);
    def is_queued: .spec.suspend or .spec.runPolicy.suspend or any(condition("True"); true)
      or (.status.startTime == null
        and (.status.lastReconcileTime or .spec.runPolicy.schedulingPolicy.queue));
    def start: if .kind | startswith("PersistentVolume") then $began else
      [.metadata.creationTimestamp, .status.startTime, condition("False").lastTransitionTime]
      | max | fromdate end;
    if is_queued then 0
    else (.metadata.annotations["tfgen.dev/seconds-used"] // 0 | tonumber) + now - start end
    | floor' .job
}
is_late() {
  jq -e --argjson used "$(seconds_used)" '
    any((env.TIMEOUT | values | tonumber), (.spec.runPolicy.activeDeadlineSeconds | values);
      $used >= .)' .job >/dev/null
}
restart() {
  jq -e --arg used "$(seconds_used)" '
    (.metadata.annotations["tfgen.dev/restarts"] // 0 | tonumber + 1) as $count
    | select($count < .spec.runPolicy.backoffLimit)
    | .metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"] | fromjson
    | .metadata.annotations += {"tfgen.dev/restarts": "\($count)", "tfgen.dev/seconds-used": $used}
    ' .job >.again || return 1
  echo "$JOB: a pod was evicted; starting the job again"
  # The old pods must be gone first, since the new ones take their names.
  kubectl replace --force --cascade=foreground --timeout=1h --save-config --filename=.again || exit 1
}
read_outputs() {
  list_pods "$DECIDING_POD" >.pods
  jq -c '(env.OUTPUTS | fromjson) as $names
    | def fail($why): {error: "succeeded, but \($why)"};
    [.[] | ([.spec.containers[].name] | map(select(IN(env.TRAINERS | split(",")[]))) + .)[0]
        as $trainer
      | ([4096, 12288 / (.spec.containers + .spec.initContainers | length) | floor] | min) as $limit
      | .status.containerStatuses[]? | select(.name == $trainer).state.terminated
      | select(.exitCode == 0) | {$limit, text: (.message // "")}] | last as $ending
    | ($ending.text // "" | try fromjson catch null) as $found
    | if $ending == null then fail("the finished pod that holds its outputs is gone")
      elif $found | type == "object" then ($names - ($found | keys)) as $missing
        | if $missing != [] then fail("its outputs lack \($missing | join(", "))")
          else {outputs: ([$names[] | {key: ., value: $found[.]}] | from_entries
            | map_values(if type != "number" then . elif isnan then "NaN"
              elif isinfinite then (if . > 0 then "Infinity" else "-Infinity" end) else . end))} end
      elif ($ending.text | utf8bytelength) >= $ending.limit
      then fail("Kubernetes cut its outputs at \($ending.limit) bytes; give a path instead")
      elif $ending.text == "" then fail("it wrote no outputs to $TFGEN_OUTPUTS")
      else fail("its outputs are not one JSON object: \($ending.text[:200])") end' .pods >.ending
}

if [ -n "${RECORD:-}" ]; then
  kubectl get configmap "$RECORD" --output=json >.record
  ! jq -e '.data[env.INDEX]' .record >/dev/null || exit 0
fi
echo '{}' | tee .job >.ending
began=$(date +%s) outages=0 error=
while :; do
  if kubectl get "$JOB" --ignore-not-found --output=json >.live; then
    outages=0
    [ -s .live ] || { error="was deleted before it finished"; break; }
    mv .live .job
    state=$(jq -r "$STATE" .job)
    [ "$state" != succeeded ] || break
    if is_late; then
      error="timed out"
      explain || true
      case $state/$JOB in failed/* | */persistentvolume*) ;; *)
        kubectl delete "$JOB" --ignore-not-found --wait=false ;;
      esac
      break
    elif [ "$state" = failed ]; then
      error=failed
      if was_evicted; then
        ! restart || continue
        error="failed because a pod was evicted"
      fi
      explain || true
      break
    elif grep -Eq '"(OnFailure|TrainJob)"' .job; then
      crash=$(first_crash | jq -c 'select(.exitCode // 0 | . != 0)')
      [ -z "$crash" ] || [ -s .seen ] || echo "$JOB: a container has crashed, and restarts"
      [ -z "$crash" ] || printf %s "$crash" >.seen
    fi
  elif [ $((outages += 1)) -gt 24 ]; then
    exit 1
  fi
  sleep 5
done
if [ -n "$error" ]; then
  jq -n --arg error "$error" '{$error}' >.ending
elif [ "$OUTPUTS" != "[]" ]; then
  read_outputs
fi
jq -c --slurpfile ending .ending '.metadata.annotations as $notes
  | {name: (env.JOB | split("/")[1]), values: ($notes["tfgen.dev/sweep-values"] // "{}" | fromjson),
     state: (if $ending[0].error then "Failed" else "Succeeded" end),
     outputs: {}, after: $notes["tfgen.dev/after-steps"]} + $ending[0]' .job >.result
jq -c 'del(.after)' .result
if [ -n "${RECORD:-}" ]; then
  jq '{data: {(env.INDEX): tojson} }' .result >.patch
  exec kubectl patch configmap "$RECORD" --type=merge --patch-file=.patch
fi
error=$(jq -r '.error // empty' .result)
[ -z "$error" ] || fail "$JOB $error"
publish
# The arguments: for each output that is a query, its name and its JSONPath.
while [ $# -gt 0 ]; do
  kubectl get "$JOB" --output=jsonpath="$2" >"$1"
  shift 2
done
