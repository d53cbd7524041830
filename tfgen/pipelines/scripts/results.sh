# Reads each job's outputs from its deciding pod's termination message, and picks the best job.
# Arguments: a folder for the outputs, their names, the one to rank by (or nothing), 1 if the
# highest is best or else -1, then each job and the selector of its deciding pod.
set -eu
mkdir -p "$1"
cd "$1"
names=$2 rank=$3 sign=$4
shift 4
: >.jobs
while [ $# -gt 0 ]; do
  kubectl get "$1" --output=json >.job
  kubectl get pods --selector="$2" --output=json >.pods
  jq -c --slurpfile pods .pods --argjson names "$names" '
    def fail($why): "\(.kind)/\(.metadata.name) succeeded, but \($why)\n" | halt_error(1);
    def endings: $pods[0].items | sort_by(.metadata.creationTimestamp)[]
      | ([.spec.containers[].name] | (map(select(IN("tensorflow", "pytorch", "node"))) + .)[0])
        as $trainer
      | ([4096, 12288 / (.spec.containers + .spec.initContainers | length) | floor] | min) as $limit
      | .status.containerStatuses[]? | select(.name == $trainer).state.terminated
      | select(.exitCode == 0) | {$limit, text: (.message // "")};
    ([endings] | last) as $ending
    | ($ending.text // "" | try fromjson catch null) as $found
    | if $names == [] then .
      elif $ending == null then fail("the finished pod that holds its outputs is gone")
      elif $found | type == "object" then ($names - ($found | keys)) as $missing
        | if $missing == [] then . else fail("its outputs lack \($missing | join(", "))") end
      elif ($ending.text | utf8bytelength) >= $ending.limit
      then fail("Kubernetes cut its outputs at \($ending.limit) bytes; give a path instead")
      elif $ending.text == "" then fail("it wrote no outputs to $TFGEN_OUTPUTS")
      else fail("its outputs are not one JSON object: \($ending.text[:200])") end
    | { name: .metadata.name,
        values: (.metadata.annotations["tfgen.dev/sweep-values"] // "{}" | fromjson),
        outputs: ([$names[] | {key: ., value: $found[.]}] | from_entries
          | map_values(if type != "number" then . elif isnan then "NaN"
            elif isinfinite then (if . > 0 then "Infinity" else "-Infinity" end) else . end)) }
    ' .job >>.jobs
  shift 2
done
jq -cjs . .jobs >sweep_results
jq -s --arg rank "$rank" --argjson sign "$sign" '
  def score: .outputs[$rank] | tonumber? | select(isnan or isinfinite | not);
  if $rank == "" then first else map(select(score)) | min_by(-$sign * score)
    // ("no job gave a finite number as its \($rank)\n" | halt_error(1)) end' .jobs >.best
cat .best
jq -cj .values .best >best_values
for name in $(printf %s "$names" | jq -r '.[]'); do
  jq -cj --arg name "$name" '.outputs[$name]' .best >"$name"
done
