apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: mnist-
spec:
  entrypoint: main
  onExit: finish
  arguments:
    parameters:
    - name: workers
      value: "2"
    - name: learning-rate
      value: "1e-3"
  templates:
  - name: main
    inputs:
      parameters:
      - name: workers
      - name: learning-rate
    steps:
    - - name: check-inputs
        template: check-inputs
        arguments:
          parameters:
          - name: workers
            value: '{{inputs.parameters.workers}}'
          - name: learning-rate
            value: '{{inputs.parameters.learning-rate}}'
    - - name: claim-mnist-data
        template: claim-mnist-data
    - - name: prepare-download
        template: prepare-download
    - - name: train
        template: train
        arguments:
          parameters:
          - name: learning-rate
            value: '{{inputs.parameters.learning-rate}}'
          - name: workers
            value: '{{inputs.parameters.workers}}'
    - - name: results
        template: results
    outputs:
      parameters:
      - name: accuracy
        valueFrom:
          parameter: '{{steps.results.outputs.parameters.accuracy}}'
      - name: model
        valueFrom:
          parameter: '{{steps.results.outputs.parameters.model}}'
  - name: check-inputs
    inputs:
      parameters:
      - name: workers
      - name: learning-rate
    retryStrategy:
      limit: 5
      retryPolicy: Always
      expression: lastRetry.exitCode != "3"
      backoff:
        duration: 10s
    container:
      image: docker.io/alpine/k8s:1.34.1
      args:
      - workers
      - '{{inputs.parameters.workers}}'
      - '"[^0-9]|\\A0.|\\A(?!.)|.{10}"'
      - a whole number of at most nine digits
      - learning-rate
      - '{{inputs.parameters.learning-rate}}'
      - '"[\u0001-\b\n-\u001f\u007f-\u009f\u2028\u2029\ufeff]"'
      - one line with no control character
      command:
      - sh
      - -c
      - |
        # Refuses input values that would change the shape of a manifest.
        # Arguments, for each input: its name, its value, what it must not match, and advice.
        set -eu
        while [ $# -gt 0 ]; do
          is_bad=$(jq -n --arg value "$2" --argjson pattern "$3" '$value | test($pattern)')
          if [ "$is_bad" = true ]; then
            echo "the input $1 must be $4" >&2
            exit 3
          fi
          shift 4
        done
      - check-inputs
  - name: claim-mnist-data
    retryStrategy:
      limit: 5
      retryPolicy: Always
      expression: '!(string(lastRetry.message) matches "failure condition|has been deleted")'
      backoff:
        duration: 10s
    resource:
      action: apply
      manifest: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: mnist-data
          annotations:
            argocd.argoproj.io/sync-options: Prune=false,Delete=false
            argocd.argoproj.io/sync-wave: "-1"
            helm.sh/resource-policy: keep
            kustomize.toolkit.fluxcd.io/prune: disabled
        spec:
          accessModes:
          - ReadWriteMany
          resources:
            requests:
              storage: 20Gi
          storageClassName: shared
  - name: prepare-download
    retryStrategy:
      limit: 5
      retryPolicy: Always
      expression: '!(string(lastRetry.message) matches "failure condition|has been deleted")'
      backoff:
        duration: 10s
    resource:
      action: apply
      setOwnerReference: true
      successCondition: status.completionTime
      failureCondition: status.conditions.0.type==Failed,status.conditions.1.type==Failed,status.conditions.2.type==Failed,status.conditions.3.type==Failed,status.conditions.4.type==Failed,status.conditions.5.type==Failed
      manifest: |
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: "mnist-download-{{workflow.uid}}"
          annotations:
            argocd.argoproj.io/sync-wave: "-1"
          labels:
            tfgen.dev/prepare-step: download
            tfgen.dev/pipeline-run: "mnist-{{workflow.uid}}"
            workflows.argoproj.io/workflow: "{{workflow.name}}"
        spec:
          activeDeadlineSeconds: 7200
          backoffLimit: 0
          template:
            metadata:
              annotations:
                cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
                karpenter.sh/do-not-disrupt: "true"
                sidecar.istio.io/inject: "false"
              labels:
                workflows.argoproj.io/workflow: "{{workflow.name}}"
            spec:
              containers:
              - name: download
                command:
                - python
                - /app/download.py
                - /data/mnist
                image: registry.example.com/mnist:1.4
                resources:
                  limits:
                    memory: 4Gi
                  requests:
                    cpu: "2"
                    memory: 4Gi
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                - name: data
                  mountPath: /data
              restartPolicy: Never
              volumes:
              - name: data
                persistentVolumeClaim:
                  claimName: mnist-data
  - name: train
    inputs:
      parameters:
      - name: learning-rate
      - name: workers
    retryStrategy:
      limit: 5
      retryPolicy: Always
      expression: '!(string(lastRetry.message) matches "failure condition|has been deleted")'
      backoff:
        duration: 10s
    resource:
      action: apply
      setOwnerReference: true
      manifest: |
        apiVersion: kubeflow.org/v1
        kind: TFJob
        metadata:
          name: "mnist-{{workflow.uid}}"
          annotations:
            tfgen.dev/outputs: accuracy,model
          labels:
            tfgen.dev/pipeline-run: "mnist-{{workflow.uid}}"
            workflows.argoproj.io/workflow: "{{workflow.name}}"
        spec:
          runPolicy:
            activeDeadlineSeconds: 7200
            cleanPodPolicy: Running
          tfReplicaSpecs:
            Chief:
              replicas: 1
              restartPolicy: Never
              template:
                metadata:
                  annotations:
                    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
                    karpenter.sh/do-not-disrupt: "true"
                    sidecar.istio.io/inject: "false"
                  labels:
                    workflows.argoproj.io/workflow: "{{workflow.name}}"
                spec:
                  activeDeadlineSeconds: 7200
                  containers:
                  - name: tensorflow
                    args:
                    - --data=/data/mnist
                    - |2-
                      --learning-rate={{inputs.parameters.learning-rate}}
                    command:
                    - python
                    - /app/train.py
                    env:
                    - name: TFGEN_OUTPUTS
                      value: /dev/termination-log
                    image: registry.example.com/mnist:1.4
                    resources:
                      limits:
                        memory: 4Gi
                      requests:
                        cpu: "2"
                        memory: 4Gi
                    terminationMessagePolicy: FallbackToLogsOnError
                    volumeMounts:
                    - name: data
                      mountPath: /data
                  volumes:
                  - name: data
                    persistentVolumeClaim:
                      claimName: mnist-data
            Worker:
              replicas: +{{inputs.parameters.workers}}
              restartPolicy: Never
              template:
                metadata:
                  annotations:
                    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
                    karpenter.sh/do-not-disrupt: "true"
                    sidecar.istio.io/inject: "false"
                  labels:
                    workflows.argoproj.io/workflow: "{{workflow.name}}"
                spec:
                  activeDeadlineSeconds: 7200
                  containers:
                  - name: tensorflow
                    args:
                    - --data=/data/mnist
                    - |2-
                      --learning-rate={{inputs.parameters.learning-rate}}
                    command:
                    - python
                    - /app/train.py
                    env:
                    - name: TFGEN_OUTPUTS
                      value: /dev/termination-log
                    image: registry.example.com/mnist:1.4
                    resources:
                      limits:
                        memory: 4Gi
                      requests:
                        cpu: "2"
                        memory: 4Gi
                    terminationMessagePolicy: FallbackToLogsOnError
                    volumeMounts:
                    - name: data
                      mountPath: /data
                  volumes:
                  - name: data
                    persistentVolumeClaim:
                      claimName: mnist-data
  - name: results
    retryStrategy:
      limit: 5
      retryPolicy: Always
      expression: lastRetry.exitCode != "3"
      backoff:
        duration: 10s
    container:
      image: docker.io/alpine/k8s:1.34.1
      env:
      - name: JOB
        value: tfjobs.kubeflow.org/mnist-{{workflow.uid}}
      - name: STATE
        value: if any(.status.conditions[]?; .status == "True" and (.type | IN("Failed"))) then "failed" elif any(.status.conditions[]?; .status == "True" and (.type | IN("Complete", "Succeeded"))) then "succeeded" else "running" end
      - name: NAME_LABELS
        value: '{"Job": "batch.kubernetes.io/job-name", "TFJob": "training.kubeflow.org/job-name"}'
      - name: OUTPUTS
        value: '["accuracy", "model"]'
      - name: DECIDING_POD
        value: training.kubeflow.org/job-role=master,
      - name: TRAINERS
        value: tensorflow,pytorch,jax,xgboost,paddle,node
      command:
      - sh
      - -c
      - |
        # Waits for JOB, starts it again if a pod was evicted, and reads its outputs. It never creates a
        # job that is gone, so a retry of this step cannot train twice.
        # STATE is a jq program. In a sweep, the result goes to the ConfigMap RECORD under INDEX.
        set -eu
        mkdir -p /tmp/outputs && cd /tmp/outputs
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
      - wait
    outputs:
      parameters:
      - name: accuracy
        valueFrom:
          path: /tmp/outputs/accuracy
          default: ""
        globalName: accuracy
      - name: model
        valueFrom:
          path: /tmp/outputs/model
          default: ""
        globalName: model
  - name: finish
    retryStrategy:
      limit: 5
      retryPolicy: Always
      expression: lastRetry.exitCode != "3"
      backoff:
        duration: 10s
    container:
      image: docker.io/alpine/k8s:1.34.1
      env:
      - name: STATE
        value: if any(.status.conditions[]?; .status == "True" and (.type | IN("Failed"))) then "failed" elif any(.status.conditions[]?; .status == "True" and (.type | IN("Complete", "Succeeded"))) then "succeeded" else "running" end
      - name: NAME_LABELS
        value: '{"Job": "batch.kubernetes.io/job-name", "TFJob": "training.kubeflow.org/job-name"}'
      - name: RESOURCES
        value: jobs.batch,tfjobs.kubeflow.org
      args:
      - mnist-{{workflow.uid}}
      command:
      - sh
      - -c
      - |
        # Shows why jobs failed, and deletes those that still run. STATE is a jq program.
        # Arguments: the names of runs, which label their objects of the kinds in RESOURCES.
        set -eu
        cd /tmp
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
      - finish
