apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: bert
  annotations:
    tfgen.dev/platform: gke
  namespace: ml
spec:
  runPolicy:
    activeDeadlineSeconds: 43200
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
          activeDeadlineSeconds: 43200
          containers:
          - name: tensorflow
            args:
            - --tpu=local
            command:
            - python
            - /app/train.py
            env:
            - name: NEXT_PLUGGABLE_DEVICE_USE_C_API
              value: "true"
            - name: TFGEN_JOB_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['training.kubeflow.org/job-name']
            - name: TF_PLUGGABLE_DEVICE_LIBRARY_PATH
              value: /lib/libtpu.so
            - name: TPU_NAME
              value: local
            - name: TPU_WORKER_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['training.kubeflow.org/replica-index']
            - name: TPU_WORKER_HOSTNAMES
              value: $(TFGEN_JOB_NAME)-worker-0
            image: registry.example.com/bert-tpu:2.18
            resources:
              limits:
                google.com/tpu: 4
                memory: 160Gi
              requests:
                cpu: "48"
                google.com/tpu: 4
                memory: 160Gi
            terminationMessagePolicy: FallbackToLogsOnError
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice
            cloud.google.com/gke-tpu-topology: 2x2
          tolerations:
          - effect: NoSchedule
            key: google.com/tpu
            operator: Exists
