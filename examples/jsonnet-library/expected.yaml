apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: mnist-data
  namespace: ml
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 100Gi
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: mnist
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 21600
    cleanPodPolicy: Running
  tfReplicaSpecs:
    PS:
      replicas: 1
      restartPolicy: Never
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 21600
          containers:
          - args:
            - --epochs=10
            - --learning-rate=0.1
            command:
            - python
            - /app/train.py
            image: registry.example.com/mnist:1.4
            name: tensorflow
            resources:
              limits:
                memory: 16Gi
              requests:
                cpu: "4"
                memory: 16Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /data
              name: data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: mnist-data
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 21600
          containers:
          - args:
            - --epochs=10
            - --learning-rate=0.1
            command:
            - python
            - /app/train.py
            image: registry.example.com/mnist:1.4
            name: tensorflow
            resources:
              limits:
                memory: 16Gi
                nvidia.com/gpu: 1
              requests:
                cpu: "4"
                memory: 16Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /dev/shm
              name: tfgen-shm
            - mountPath: /data
              name: data
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - emptyDir:
              medium: Memory
            name: tfgen-shm
          - name: data
            persistentVolumeClaim:
              claimName: mnist-data
