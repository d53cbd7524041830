apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: audit-b77b326b
  annotations:
    tfgen.dev/hash: b77b326b
  namespace: secure
spec:
  runPolicy:
    activeDeadlineSeconds: 14400
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
            tfgen.dev/security: restricted
        spec:
          activeDeadlineSeconds: 14400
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
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: cache
              mountPath: /cache
          securityContext:
            fsGroup: 1000
            runAsGroup: 1000
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile:
              type: RuntimeDefault
          volumes:
          - name: cache
            ephemeral:
              volumeClaimTemplate:
                spec:
                  accessModes:
                  - ReadWriteOnce
                  resources:
                    requests:
                      storage: 50Gi
