apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: ranker, namespace: ml}
spec:
  image: example.com/ranker:1  # pinned
  parameters: {rate: 0.1}
  command: [python, train.py, "--rate=${rate}"]
  resources: {cpu: 1, memory: 1Gi}
  run:
    cleanPods: Running
    # a night at most
    timeout: 8h
  roles:
    Worker:
      replicas: 2
      resources:
        memory: 2Gi  # more than the others
  podTemplate:
    spec:
      hostNetwork: false
      containers:
        - name: tensorflow
          workingDir: /work
      dnsPolicy: ClusterFirst
