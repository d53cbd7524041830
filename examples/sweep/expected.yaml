apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tune-data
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
      storage: 20Gi
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tune-5x2fv733
  annotations:
    tfgen.dev/sweep-values: '{"args.batch-size":"64","args.learning-rate":"0.1"}'
  labels:
    sweep.tfgen.dev/args.batch-size: "64"
    sweep.tfgen.dev/args.learning-rate: "0.1"
    tfgen.dev/sweep: tune
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 7200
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
          activeDeadlineSeconds: 7200
          containers:
          - name: tensorflow
            args:
            - --batch-size=64
            - --learning-rate=0.1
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
            volumeMounts:
            - name: data
              mountPath: /data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: tune-data
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tune-3mzityur
  annotations:
    tfgen.dev/sweep-values: '{"args.batch-size":"64","args.learning-rate":"0.01"}'
  labels:
    sweep.tfgen.dev/args.batch-size: "64"
    sweep.tfgen.dev/args.learning-rate: "0.01"
    tfgen.dev/sweep: tune
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 7200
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
          activeDeadlineSeconds: 7200
          containers:
          - name: tensorflow
            args:
            - --batch-size=64
            - --learning-rate=0.01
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
            volumeMounts:
            - name: data
              mountPath: /data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: tune-data
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tune-gtnm357k
  annotations:
    tfgen.dev/sweep-values: '{"args.batch-size":"64","args.learning-rate":"1e-3"}'
  labels:
    sweep.tfgen.dev/args.batch-size: "64"
    sweep.tfgen.dev/args.learning-rate: "1e-3"
    tfgen.dev/sweep: tune
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 7200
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
          activeDeadlineSeconds: 7200
          containers:
          - name: tensorflow
            args:
            - --batch-size=64
            - --learning-rate=1e-3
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
            volumeMounts:
            - name: data
              mountPath: /data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: tune-data
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tune-aad6ziij
  annotations:
    tfgen.dev/sweep-values: '{"args.batch-size":"128","args.learning-rate":"0.1"}'
  labels:
    sweep.tfgen.dev/args.batch-size: "128"
    sweep.tfgen.dev/args.learning-rate: "0.1"
    tfgen.dev/sweep: tune
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 7200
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
          activeDeadlineSeconds: 7200
          containers:
          - name: tensorflow
            args:
            - --batch-size=128
            - --learning-rate=0.1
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
            volumeMounts:
            - name: data
              mountPath: /data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: tune-data
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tune-mr75uc6z
  annotations:
    tfgen.dev/sweep-values: '{"args.batch-size":"128","args.learning-rate":"0.01"}'
  labels:
    sweep.tfgen.dev/args.batch-size: "128"
    sweep.tfgen.dev/args.learning-rate: "0.01"
    tfgen.dev/sweep: tune
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 7200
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
          activeDeadlineSeconds: 7200
          containers:
          - name: tensorflow
            args:
            - --batch-size=128
            - --learning-rate=0.01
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
            volumeMounts:
            - name: data
              mountPath: /data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: tune-data
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tune-zrjwruuz
  annotations:
    tfgen.dev/sweep-values: '{"args.batch-size":"128","args.learning-rate":"1e-3"}'
  labels:
    sweep.tfgen.dev/args.batch-size: "128"
    sweep.tfgen.dev/args.learning-rate: "1e-3"
    tfgen.dev/sweep: tune
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 7200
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
          activeDeadlineSeconds: 7200
          containers:
          - name: tensorflow
            args:
            - --batch-size=128
            - --learning-rate=1e-3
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
            volumeMounts:
            - name: data
              mountPath: /data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: tune-data
