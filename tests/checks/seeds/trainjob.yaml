# Its runtime is trainingruntime.yaml.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: ranker}
spec:
  runtimeRef: {apiGroup: trainer.kubeflow.org, kind: TrainingRuntime, name: team}
  suspend: true
  managedBy: trainer.kubeflow.org/trainjob-controller
  activeDeadlineSeconds: 3600
  initializer:
    dataset:
      storageUri: hf://owner/clicks
      env: [{name: REVISION, value: main}]
      secretRef: {name: token}
  trainer:
    image: registry.example.com/ranker:1.5
    command: [torchrun, train.py]
    args: [--epochs=3]
    env: [{name: SEED, value: "7"}, {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: a}}}]
    numNodes: 4
    numProcPerNode: 1
    resourcesPerNode: {requests: {memory: 1Gi}, limits: {memory: 2Gi, nvidia.com/gpu: 1}}
  runtimePatches:
    - manager: example.com/team
      trainingRuntimeSpec:
        template:
          metadata: {annotations: {example.com/owner: search}}
          spec:
            replicatedJobs:
              - name: node
                template:
                  spec:
                    template:
                      metadata: {labels: {role: trainer}}
                      spec:
                        serviceAccountName: trainer
                        nodeSelector: {pool: gpu}
                        tolerations: [{key: pool, operator: Exists}]
                        volumes: [{name: shm, emptyDir: {medium: Memory}}]
                        initContainers: [{name: probe, env: [{name: LEVEL, value: debug}]}]
                        containers:
                          - name: node
                            volumeMounts: [{name: shm, mountPath: /dev/shm}]
                            securityContext: {runAsUser: 1000}
