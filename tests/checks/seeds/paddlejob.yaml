apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata: {name: ranker}
spec:
  runPolicy: {backoffLimit: 2, cleanPodPolicy: Running}
  paddleReplicaSpecs:
    Master:
      replicas: 2
      template:
        spec:
          containers:
            - name: paddle
              image: registry.example.com/ranker:1.4
              ports: [{name: master, containerPort: 37777}]
              resources: {requests: {cpu: 1}}
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        spec:
          imagePullSecrets: [{name: registry}]
          containers:
            - name: paddle
              image: registry.example.com/ranker:1.4
              command: [python, -m, paddle.distributed.launch, train.py]
              env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
              resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}
