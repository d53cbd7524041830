# Lets one more job of a sweep start, unless the ConfigMap RECORD has over MAX_FAILED failures.
set -eu
mkdir -p /tmp/outputs && cd /tmp/outputs
kubectl get configmap "$RECORD" --output=json >.record
jq -j '[.data[]? | fromjson | select(.error)]
  | if length > (env.MAX_FAILED | tonumber) then "skip" else "start" end' .record >tfgen_start
