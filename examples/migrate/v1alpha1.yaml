# A job for the operator of early 2018.
apiVersion: kubeflow.org/v1alpha1
kind: TFJob
metadata:
  name: flowers
spec:
  replicaSpecs:
    - tfReplicaType: MASTER
      replicas: 1
      template:
        spec:
          restartPolicy: OnFailure  # the nodes are preemptible
          containers:
            - name: tensorflow
              image: registry.example.com/flowers:1.0
              args: [--epochs=10]
              resources:
                requests: {cpu: 2, memory: 4Gi}
                limits:
                  memory: 4Gi
                  alpha.kubernetes.io/nvidia-gpu: 1
    - tfReplicaType: PS
      replicas: 2
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: tensorflow
              image: registry.example.com/flowers:1.0
              args: [--epochs=10]
              resources:
                requests: {cpu: 2, memory: 4Gi}
                limits:
                  memory: 4Gi
