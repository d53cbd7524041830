apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: ranker, labels: {team: search}}
spec:
  nprocPerNode: "2"
  runPolicy:
    backoffLimit: 3
    cleanPodPolicy: Running
    managedBy: kubeflow.org/training-operator
    suspend: false
  elasticPolicy:
    minReplicas: 2
    maxReplicas: 4
    maxRestarts: 5
    rdzvBackend: c10d
    rdzvPort: 29400
    rdzvConf: [{key: timeout, value: "900"}]
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.example.com/ranker:1.4
              command: [torchrun, train.py]
              ports: [{name: pytorchjob-port, containerPort: 23456}]
              resources: {limits: {cpu: 2, memory: 4Gi}}
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata: {labels: {role: worker}}
        spec:
          volumes: [{name: shm, emptyDir: {medium: Memory}}]
          containers:
            - name: pytorch
              image: registry.example.com/ranker:1.4
              command: [torchrun, train.py]
              env: [{name: EPOCHS, value: "3"}]
              volumeMounts: [{name: shm, mountPath: /dev/shm}]
              resources: {requests: {cpu: 2}}
