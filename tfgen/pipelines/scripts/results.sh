# Ranks the results in the ConfigMap RECORD by the output RANK_BY; SIGN is 1 if the highest is
# best, or else -1. Fails, after passing on what there is, if over MAX_FAILED of COUNT jobs did.
set -eu
mkdir -p /tmp/outputs && cd /tmp/outputs
. ./publish.sh
kubectl get configmap "$RECORD" --output=json >.record
jq '[.data // {} | to_entries | sort_by(.key | tonumber)[].value | fromjson]' .record >.jobs
jq -cj 'map(del(.after))' .jobs >sweep_results
jq 'map(.score = first((.outputs[env.RANK_BY] | tonumber? | select(isnan or isinfinite | not)), null))
  | sort_by(.error != null, .score == null, -(env.SIGN | tonumber) * (.score // 0))' .jobs >.ranked
jq -r '([.[].values | keys[]] | unique) as $fields | (env.OUTPUTS | fromjson) as $names
  | [["job", $fields[], $names[], ""],
     (.[] | [.name, .values[$fields[]], .outputs[$names[]], .error])]
  | map(map(if . == null then "" else tostring end))
  | (transpose | map(map(length) | max)) as $widths
  | .[] | [to_entries[] | .value + " " * ($widths[.key] + 2 - (.value | length))] | add
  | sub(" +$"; "")' .ranked
jq 'first | select(.score) // {values: {}, outputs: {}, after: ""}' .ranked >.result
jq -cj .values .result >best_values
publish
failed=$(jq '(env.COUNT | tonumber) - (map(select(.error | not)) | length)' .jobs)
[ "$failed" -le "$MAX_FAILED" ] ||
  fail "$failed of $COUNT jobs failed or did not start, and $MAX_FAILED may (trials.maxFailed)"
[ -n "$RANK_BY" ] || exit 0
best=$(jq -r '.name // empty' .result)
[ -n "$best" ] || fail "no job gave a finite number as its $RANK_BY"
echo "best: $best"
