apiVersion: kubeflow.org/v1
kind: JAXJob
metadata: {name: ranker, annotations: {example.com/owner: search}}
spec:
  runPolicy: {ttlSecondsAfterFinished: 600, schedulingPolicy: {queue: research, minAvailable: 2}}
  jaxReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          nodeSelector: {pool: cpu}
          tolerations: [{key: pool, operator: Equal, value: cpu, effect: NoSchedule}]
          initContainers: [{name: fetch, image: registry.example.com/fetch:1}]
          containers:
            - name: jax
              image: registry.example.com/ranker:1.4
              args: [--steps=100]
              ports: [{name: jaxjob-port, containerPort: 6666}, {name: metrics, containerPort: 9090}]
              resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 2Gi}}
