apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainer
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/trainer
  namespace: ml
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mnist-data
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  namespace: ml
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 100Gi
  storageClassName: efs-sc
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: mnist
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 21600
    backoffLimit: 4
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Chief:
      replicas: 1
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 21600
          containers:
          - name: tensorflow
            args:
            - --epochs=10
            - --learning-rate=1e-3
            command:
            - python
            - /app/train.py
            env:
            - name: HUB_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: token
            - name: LOG_LEVEL
              value: info
            image: registry.example.com/mnist:1.4
            resources:
              limits:
                memory: 16Gi
                nvidia.com/gpu: 1
              requests:
                cpu: "4"
                memory: 16Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: data
              mountPath: /data
            - name: tfgen-shm
              mountPath: /dev/shm
          serviceAccountName: trainer
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: mnist-data
          - name: tfgen-shm
            emptyDir:
              medium: Memory
    PS:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 21600
          containers:
          - name: tensorflow
            args:
            - --epochs=10
            - --learning-rate=1e-3
            command:
            - python
            - /app/train.py
            env:
            - name: HUB_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: token
            - name: LOG_LEVEL
              value: info
            image: registry.example.com/mnist:1.4
            resources:
              limits:
                memory: 8Gi
              requests:
                cpu: "2"
                memory: 8Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: data
              mountPath: /data
          serviceAccountName: trainer
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: mnist-data
    Worker:
      replicas: 4
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 21600
          containers:
          - name: tensorflow
            args:
            - --epochs=10
            - --learning-rate=1e-3
            command:
            - python
            - /app/train.py
            env:
            - name: HUB_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: token
            - name: LOG_LEVEL
              value: info
            image: registry.example.com/mnist:1.4
            resources:
              limits:
                memory: 16Gi
                nvidia.com/gpu: 1
              requests:
                cpu: "4"
                memory: 16Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: data
              mountPath: /data
            - name: tfgen-shm
              mountPath: /dev/shm
          serviceAccountName: trainer
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: mnist-data
          - name: tfgen-shm
            emptyDir:
              medium: Memory
