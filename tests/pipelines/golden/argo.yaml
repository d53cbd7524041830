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
          - name: workers
            value: '{{inputs.parameters.workers}}'
          - name: learning-rate
            value: '{{inputs.parameters.learning-rate}}'
    - - name: results
        template: results
    outputs:
      parameters:
      - name: accuracy
        valueFrom:
          parameter: '{{steps.results.outputs.parameters.accuracy}}'
        globalName: accuracy
      - name: model
        valueFrom:
          parameter: '{{steps.results.outputs.parameters.model}}'
        globalName: model
  - name: check-inputs
    inputs:
      parameters:
      - name: workers
      - name: learning-rate
    retryStrategy:
      limit: 5
      retryPolicy: Always
      backoff:
        duration: 10s
    container:
      image: docker.io/alpine/k8s:1.34.1
      command:
      - sh
      - -c
      - |
        # Refuses input values that would change the shape of a manifest.
        # Arguments, for each input: its name, its value, what it must not match, and advice.
        set -eu
        while [ $# -gt 0 ]; do
          if jq -en --arg value "$2" --argjson pattern "$3" '$value | test($pattern)' >/dev/null; then
            echo "the input $1 must be $4" >&2
            exit 1
          fi
          shift 4
        done
      - check-inputs
      args:
      - workers
      - '{{inputs.parameters.workers}}'
      - '"[^0-9]|\\A0.|\\A(?!.)|.{10}"'
      - a whole number of at most nine digits
      - learning-rate
      - '{{inputs.parameters.learning-rate}}'
      - '"[\u0001-\b\n-\u001f\u007f-\u009f\u2028\u2029\ufeff]"'
      - one line with no control character
  - name: claim-mnist-data
    retryStrategy:
      limit: 5
      retryPolicy: Always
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
    activeDeadlineSeconds: 7260
    retryStrategy:
      limit: 5
      retryPolicy: Always
      backoff:
        duration: 10s
        maxDuration: 7260s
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
            argocd.argoproj.io/sync-wave: "0"
          labels:
            tfgen.dev/prepare-step: download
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
      - name: workers
      - name: learning-rate
    activeDeadlineSeconds: 7260
    retryStrategy:
      limit: 5
      retryPolicy: Always
      backoff:
        duration: 10s
        maxDuration: 7260s
    resource:
      action: apply
      setOwnerReference: true
      successCondition: status.completionTime
      failureCondition: status.conditions.0.type==Failed,status.conditions.1.type==Failed,status.conditions.2.type==Failed,status.conditions.3.type==Failed,status.conditions.4.type==Failed,status.conditions.5.type==Failed
      manifest: |
        apiVersion: kubeflow.org/v1
        kind: TFJob
        metadata:
          name: "mnist-{{workflow.uid}}"
          annotations:
            argocd.argoproj.io/sync-wave: "1"
            tfgen.dev/outputs: accuracy,model
          labels:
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
      backoff:
        duration: 10s
    container:
      image: docker.io/alpine/k8s:1.34.1
      command:
      - sh
      - -c
      - |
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
      - results
      args:
      - /tmp/outputs
      - '["accuracy", "model"]'
      - ""
      - "1"
      - tfjobs.kubeflow.org/mnist-{{workflow.uid}}
      - training.kubeflow.org/job-role=master,training.kubeflow.org/job-name=mnist-{{workflow.uid}}
    outputs:
      parameters:
      - name: accuracy
        valueFrom:
          path: /tmp/outputs/accuracy
      - name: model
        valueFrom:
          path: /tmp/outputs/model
  - name: finish
    retryStrategy:
      limit: 5
      retryPolicy: Always
      backoff:
        duration: 10s
    container:
      image: docker.io/alpine/k8s:1.34.1
      command:
      - sh
      - -c
      - |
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
      - finish
      args:
      - if any(.status.conditions[]?; .status == "True" and (.type | IN("Failed"))) then "failed" elif any(.status.conditions[]?; .status == "True" and (.type | IN("Complete", "Succeeded"))) then "succeeded" else "running" end
      - jobs.batch/mnist-download-{{workflow.uid}}
      - batch.kubernetes.io/job-name=mnist-download-{{workflow.uid}}
      - tfjobs.kubeflow.org/mnist-{{workflow.uid}}
      - training.kubeflow.org/job-name=mnist-{{workflow.uid}}
