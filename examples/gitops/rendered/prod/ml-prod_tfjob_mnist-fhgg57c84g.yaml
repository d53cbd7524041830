# `tfgen generate` wrote ml-prod_tfjob_mnist-fhgg57c84g.yaml and will replace it. Edit its source instead.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  annotations:
    tfgen.dev/config-hash: dd927a10b1
  name: mnist-fhgg57c84g
  namespace: ml-prod
spec:
  runPolicy:
    activeDeadlineSeconds: 21600
    backoffLimit: 13
    cleanPodPolicy: Running
  tfReplicaSpecs:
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
          - args:
            - --epochs=10
            - --learning-rate=1e-3
            command:
            - python
            - /app/train.py
            envFrom:
            - configMapRef:
                name: settings-hf678c7m2b
            image: registry.example.com/mnist:1.4
            name: tensorflow
            resources:
              limits:
                memory: 8Gi
                nvidia.com/gpu: 1
              requests:
                cpu: "2"
                memory: 8Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /data
              name: data
            - mountPath: /dev/shm
              name: tfgen-shm
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: mnist-data
          - emptyDir:
              medium: Memory
            name: tfgen-shm
