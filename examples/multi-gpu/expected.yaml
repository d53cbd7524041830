apiVersion: v1
kind: ServiceAccount
metadata:
  name: resnet
  annotations:
    iam.gke.io/gcp-service-account: trainer@my-project.iam.gserviceaccount.com
  namespace: ml
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: resnet
  annotations:
    tfgen.dev/platform: gke
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 86400
    backoffLimit: 11
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            gke-gcsfuse/volumes: "true"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 86400
          containers:
          - name: tensorflow
            args:
            - --batch-size=256
            - --data-dir=/data
            command:
            - python
            - /app/train.py
            image: registry.example.com/resnet:2.0-gpu
            resources:
              limits:
                memory: 128Gi
                nvidia.com/gpu: 4
              requests:
                cpu: "32"
                memory: 128Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: data
              mountPath: /data
              readOnly: true
            - name: tfgen-shm
              mountPath: /dev/shm
          nodeSelector:
            cloud.google.com/gke-accelerator: nvidia-l4
          serviceAccountName: resnet
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          volumes:
          - name: data
            csi:
              driver: gcsfuse.csi.storage.gke.io
              volumeAttributes:
                bucketName: example-datasets
                mountOptions: implicit-dirs,file-mode=666,dir-mode=777,only-dir=imagenet
          - name: tfgen-shm
            emptyDir:
              medium: Memory
              sizeLimit: 16Gi
