apiVersion: v1
kind: ServiceAccount
metadata:
  name: ranker
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ranker
  namespace: ml
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ranker-data
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  namespace: ml
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 200Gi
  storageClassName: gp3
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: ranker
  annotations:
    tfgen.dev/platform: eks
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 28800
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
          labels:
            tfgen.dev/single-node: follower
        spec:
          activeDeadlineSeconds: 28800
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    tfgen.dev/single-node: leader
                matchLabelKeys:
                - training.kubeflow.org/job-name
                topologyKey: kubernetes.io/hostname
          containers:
          - name: tensorflow
            args:
            - --checkpoints=/data/checkpoints
            - --export=s3://example-models/ranker
            command:
            - python
            - /app/train.py
            image: registry.example.com/ranker:3.1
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
          serviceAccountName: ranker
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: ranker-data
          - name: tfgen-shm
            emptyDir:
              medium: Memory
    PS:
      replicas: 1
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
          labels:
            tfgen.dev/single-node: follower
        spec:
          activeDeadlineSeconds: 28800
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchLabels:
                    tfgen.dev/single-node: leader
                matchLabelKeys:
                - training.kubeflow.org/job-name
                topologyKey: kubernetes.io/hostname
          containers:
          - name: tensorflow
            args:
            - --checkpoints=/data/checkpoints
            - --export=s3://example-models/ranker
            command:
            - python
            - /app/train.py
            env:
            - name: NVIDIA_VISIBLE_DEVICES
              value: void
            image: registry.example.com/ranker:3.1
            resources:
              limits:
                memory: 16Gi
              requests:
                cpu: "4"
                memory: 16Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: data
              mountPath: /data
          serviceAccountName: ranker
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: ranker-data
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
          labels:
            tfgen.dev/single-node: leader
        spec:
          activeDeadlineSeconds: 28800
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchExpressions:
                  - key: tfgen.dev/single-node
                    operator: Exists
                matchLabelKeys:
                - training.kubeflow.org/job-name
                topologyKey: kubernetes.io/hostname
          containers:
          - name: tensorflow
            args:
            - --checkpoints=/data/checkpoints
            - --export=s3://example-models/ranker
            command:
            - python
            - /app/train.py
            image: registry.example.com/ranker:3.1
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
          serviceAccountName: ranker
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: ranker-data
          - name: tfgen-shm
            emptyDir:
              medium: Memory
