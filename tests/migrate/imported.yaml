apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: flowers}
spec:
  image: registry.example.com/flowers:1.0
  args: {epochs: "10"}
  resources: {cpu: "2", memory: 4Gi}
  gpu: {count: 1, shm: false}
  roles:
    master: {replicas: 1, restartPolicy: OnFailure, podTemplate: {spec: {tolerations: null}}}
    ps: {replicas: 2, restartPolicy: OnFailure}
  run: {cleanPods: All}
  podTemplate:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: null
        karpenter.sh/do-not-disrupt: null
        sidecar.istio.io/inject: null
    spec: {containers: [{name: tensorflow, terminationMessagePolicy: null}]}
