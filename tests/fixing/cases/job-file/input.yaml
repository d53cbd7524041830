apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: ranker}
spec:
  namespace: ml
  Image: example.com/ranker:1  # pinned
  parameters: {rate: 0.1}
  comand: [python, train.py, --rate=${rate}]
  # a night at most
  timeout: 8h
  resources: {cpu: 1, memory: 1Gi}
  run:
    cleanPods: runing
  roles:
    Worker:
      replica: 2
      memory: 2Gi  # more than the others
  podTemplate:
    spec:
      hostNetwork: "false"
      containers:
        - name: tensorflow
          workingdir: /work
          dnsPolicy: clusterfirst
