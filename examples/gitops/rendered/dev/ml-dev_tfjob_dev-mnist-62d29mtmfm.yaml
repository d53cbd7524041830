# `tfgen generate` wrote ml-dev_tfjob_dev-mnist-62d29mtmfm.yaml and will replace it. Edit its source instead.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  annotations:
    tfgen.dev/config-hash: 7c6e2364cf
  name: dev-mnist-62d29mtmfm
  namespace: ml-dev
spec:
  runPolicy:
    activeDeadlineSeconds: 1800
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
          activeDeadlineSeconds: 1800
          containers:
          - args:
            - --epochs=1
            - --learning-rate=1e-3
            command:
            - python
            - /app/train.py
            envFrom:
            - configMapRef:
                name: dev-settings-47668c6k28
            image: registry.example.com/mnist:1.5-rc1
            name: tensorflow
            resources:
              limits:
                memory: 8Gi
              requests:
                cpu: "2"
                memory: 8Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /data
              name: data
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: dev-mnist-data
