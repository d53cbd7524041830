apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: mnist
spec:
  runPolicy:
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.example.com/mnist:1.4
              args: [--epochs=10]
              # Enough for the whole data set.
              resoruces:
                requests: {cpu: "2", memory: 4Gi}
