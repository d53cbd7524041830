# About the job in the file .job. NAME_LABELS gives, by kind, the pods' label with the job's name.
list_pods() {
  selector=$(jq -r '(env.NAME_LABELS | fromjson)[.kind] as $key
    | if $key then "\($key)=\(.metadata.name)" else "" end' .job)
  [ -n "$selector" ] || { echo '[]'; return; }
  kubectl get pods --selector="${1:-}$selector" --output=json >.listed
  # Without those that are left from before a restart.
  jq --slurpfile job .job '.items | sort_by(.metadata.creationTimestamp)
    | map(select(.metadata.creationTimestamp >= $job[0].metadata.creationTimestamp))' .listed
}
# An evicted pod is gone by the time that its job has failed. The operator blames a role, and
# either the role's own crashes would have been restarted, or no pod shows one.
was_evicted() {
  list_pods >.pods
  jq -e --slurpfile pods .pods '
    (.status.conditions[]? | select(.type == "Failed").message
      | capture("failed because [0-9]+ (?<role>\\w+) replica").role | ascii_downcase) as $role
    | any(.spec[] | objects | to_entries[] | select(.key | ascii_downcase == $role);
        .value.restartPolicy // "Never" | . != "Never")
      or (.spec.runPolicy.cleanPodPolicy != "All" and all($pods[0][];
        .status.phase != "Failed" or .metadata.deletionTimestamp or .status.reason == "Evicted"
        or any(.status.conditions[]?; .type == "DisruptionTarget")))' .job >/dev/null
}
# The container that failed first, since the others usually fail because it is gone.
first_crash() {
  list_pods | jq -c '
    [.[] | .metadata.name as $pod | .status | (.initContainerStatuses, .containerStatuses) | .[]?
      | {$pod, name, previous: (.state.terminated == null)}
        + (.state.terminated // .lastState.terminated // {previous: false})]
    | (map(select(.exitCode // 0 | . != 0)) | min_by(.finishedAt)) // last // empty'
}
explain() {
  jq -r '.status.conditions[]? | select(.status == "True" and .message)
    | "\(.type): \(.message)"' .job
  # A job that runs out of retries loses the pod that crashed. .seen has its earlier crash.
  touch .seen
  first_crash | jq -cs --slurpfile seen .seen '. + $seen | map(select(.exitCode // 0 | . != 0)) + .
    | first // empty' >.crash
  [ -s .crash ] || return 0
  jq -r '"pod \(.pod), container \(.name), exit code \(.exitCode // "none"):"' .crash
  # The termination message holds the end of the log too, and outlasts the pod's node.
  kubectl logs "$(jq -r .pod .crash)" --container="$(jq -r .name .crash)" --tail=30 \
    --previous="$(jq -r .previous .crash)" | grep . || jq -r '.message // empty' .crash
}
