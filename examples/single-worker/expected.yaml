apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: mnist
spec:
  runPolicy:
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Worker:
      replicas: 1
      restartPolicy: Never
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          containers:
          - name: tensorflow
            command:
            - python
            - /app/train.py
            image: registry.example.com/mnist:1.4
            resources:
              limits:
                memory: 4Gi
              requests:
                cpu: "2"
                memory: 4Gi
            terminationMessagePolicy: FallbackToLogsOnError
