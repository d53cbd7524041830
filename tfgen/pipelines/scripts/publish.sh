# Exit code 3 tells Argo that the step was not lost, and must not be tried again.
fail() {
  echo "$1" | tee /dev/termination-log >&2
  exit 3
}
# Writes the step's outputs from the result in the file .result. OUTPUTS lists their names.
publish() {
  for name in $(jq -rn 'env.OUTPUTS | fromjson[]'); do
    jq -cj --arg name "$name" '.outputs[$name]' .result >"$name"
  done
  [ -n "${WHEN_1+set}" ] || return 0
  # For $TFGEN_RESULTS: JSON inside YAML's double quotes, which Argo and Kubernetes leave alone.
  jq -j '.outputs | tojson | gsub("[$]"; "\\u0024") | gsub("[{](?=[{])"; "\\u007b")
    | gsub("(?<c>[\u007f-\u009f\u2028\u2029\ufeff])"; .c | explode[0] as $n
      | "\\u" + ([4096, 256, 16, 1] | map($n / . | floor % 16 | "0123456789abcdef"[.:. + 1]) | add))
    | tojson[1:-1]' .result >tfgen_results
  # For each after step, its id if WHEN_<number> holds.
  for number in $(jq -rn 'env | keys[] | select(test("^WHEN_[0-9]+$"))[5:]'); do
    jq -j --argjson number "$number" '
      def number: select(test("^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"))
        | ltrimstr("+") | tonumber | select(isinfinite | not);
      def holds($a; $sign; $b): {"==": ($a == $b), "!=": ($a != $b), "<": ($a < $b),
        "<=": ($a <= $b), ">": ($a > $b), ">=": ($a >= $b)}[$sign];
      .outputs as $outputs
      | if all(env["WHEN_\($number)"]
          | scan("([\\w-]+) *([<>=!]=|[<>]) *(?:\"([^\"]*)\"|\u0027([^\u0027]*)\u0027|(\\S+))");
          . as [$name, $sign] | ($outputs[$name] | tostring) as $text
          | [.[4] // "" | number] as [$limit]
          | if $limit then any($text | number; holds(.; $sign; $limit))
            else ($sign | IN("==", "!=")) and holds($text; $sign; .[2] // .[3] // .[4]) end)
        then (.after | split(","))[$number - 1] else "skip" end' .result >"tfgen_after_$number"
  done
}
