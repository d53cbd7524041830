apiVersion: v1
kind:   ConfigMap   # left as it is
metadata: {name: notes}
data:
    enabled: "yes"
---
---
apiVersion: kubeflow.org/v1beta1
kind: TFJob
metadata:
    name: spread
spec:
    tfReplicaSpecs:
        Worker:
            replicas: 2
            template:
                spec:
                    restartPolicy: OnFailure
                    affinity:
                        podAntiAffinity:
                            requiredDuringSchedulingIgnoredDuringExecution:
                                - topologyKey: kubernetes.io/hostname
                                  labelSelector:
                                      matchLabels:
                                          tf_job_name: spread
                                          group_name: kubeflow.org
                                      matchExpressions:
                                          - {key: job_type, operator: In, values: [WORKER]}
                    containers:
                        - name: tensorflow
                          image: example.com/train:1
                          env:
                              - name: INDEX
                                valueFrom:
                                    fieldRef:
                                        fieldPath: metadata.labels['tf-replica-index']
    cleanPodPolicy: none
...
---
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec:
    selector:
        tf-job-name: spread
    ports: [{port: 9090}]
