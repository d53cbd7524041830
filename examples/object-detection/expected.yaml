apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pets-data
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-3"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  namespace: ml
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 50Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pets-download
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  labels:
    tfgen.dev/prepare-step: download
  namespace: ml
spec:
  activeDeadlineSeconds: 43200
  backoffLimit: 3
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        karpenter.sh/do-not-disrupt: "true"
        sidecar.istio.io/inject: "false"
    spec:
      containers:
      - name: download
        command:
        - curl
        - --fail
        - --location
        - --output
        - /data/pets.tar.gz
        - --url
        - https://datasets.example.com/pets.tar.gz
        image: registry.example.com/object-detection:2.15-gpu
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
        - name: tfgen-shm
          mountPath: /dev/shm
      restartPolicy: Never
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: pets-data
      - name: tfgen-shm
        emptyDir:
          medium: Memory
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pets-unpack
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  labels:
    tfgen.dev/prepare-step: unpack
  namespace: ml
spec:
  activeDeadlineSeconds: 43200
  backoffLimit: 3
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        karpenter.sh/do-not-disrupt: "true"
        sidecar.istio.io/inject: "false"
    spec:
      containers:
      - name: unpack
        command:
        - tar
        - --extract
        - --file
        - /data/pets.tar.gz
        - --directory
        - /data
        image: registry.example.com/object-detection:2.15-gpu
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
        - name: tfgen-shm
          mountPath: /dev/shm
      restartPolicy: Never
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: pets-data
      - name: tfgen-shm
        emptyDir:
          medium: Memory
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pets-records
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    tfgen.dev/prepare-step: records
  namespace: ml
spec:
  activeDeadlineSeconds: 43200
  backoffLimit: 3
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        karpenter.sh/do-not-disrupt: "true"
        sidecar.istio.io/inject: "false"
    spec:
      containers:
      - name: records
        args:
        - --data-dir=/data
        - --output-dir=/data/records
        command:
        - python
        - /app/create_records.py
        image: registry.example.com/object-detection:2.15-gpu
        resources:
          limits:
            memory: 4Gi
          requests:
            cpu: "2"
            memory: 4Gi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: data
          mountPath: /data
        - name: tfgen-shm
          mountPath: /dev/shm
      restartPolicy: Never
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: pets-data
      - name: tfgen-shm
        emptyDir:
          medium: Memory
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: pets
  annotations:
    tfgen.dev/outputs: mean-average-precision,model-path
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 43200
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
          activeDeadlineSeconds: 43200
          containers:
          - name: tensorflow
            args:
            - --model-dir=/data/model
            - --records=/data/records
            - --steps=20000
            command:
            - python
            - /app/train.py
            env:
            - name: TFGEN_OUTPUTS
              value: /dev/termination-log
            image: registry.example.com/object-detection:2.15-gpu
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: pets-data
          - name: tfgen-shm
            emptyDir:
              medium: Memory
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 43200
          containers:
          - name: tensorflow
            args:
            - --model-dir=/data/model
            - --records=/data/records
            - --steps=20000
            command:
            - python
            - /app/train.py
            env:
            - name: TFGEN_OUTPUTS
              value: /dev/termination-log
            image: registry.example.com/object-detection:2.15-gpu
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
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: pets-data
          - name: tfgen-shm
            emptyDir:
              medium: Memory
