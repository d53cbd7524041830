apiVersion: kubeflow.org/v1beta2
kind: TFJob
metadata:
  name: census
spec:
  cleanPodPolicy: Running
  tfReplicaSpecs:
    Worker:
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.example.com/census:0.9
              resources:
                requests: {cpu: "1", memory: 2Gi}
