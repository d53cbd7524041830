apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: mnist
  annotations: {note: "größer 日本 🙂"}
spec:
  runPolicy: {cleanPodPolicy: Running}
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        spec:
          containers:
          - name: tensorflow
            image: registry.example.com/mnist:1.4
            command:
            - sh
            - -c
            - |
              echo grüß dich
              python /app/train.py
            resources:
              requests: {cpu: 4, memory: 16Gi}
              limits: {cpu: 4, memory: 16Gi}
