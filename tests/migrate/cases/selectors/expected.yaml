apiVersion: v1
kind:   ConfigMap   # left as it is
metadata: {name: notes}
data:
    enabled: "yes"
---
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
    name: spread
spec:
    tfReplicaSpecs:
        Worker:
            replicas: 2
            template:
                spec:
                    affinity:
                        podAntiAffinity:
                            requiredDuringSchedulingIgnoredDuringExecution:
                                - topologyKey: kubernetes.io/hostname
                                  labelSelector:
                                      matchLabels:
                                          training.kubeflow.org/job-name: spread
                                          training.kubeflow.org/operator-name: tfjob-controller
                                      matchExpressions:
                                          - {key: training.kubeflow.org/replica-type, operator: In, values: [worker]}
                    containers:
                        - name: tensorflow
                          image: example.com/train:1
                          env:
                              - name: INDEX
                                valueFrom:
                                    fieldRef:
                                        fieldPath: metadata.labels['training.kubeflow.org/replica-index']
    runPolicy:
        cleanPodPolicy: None
...
---
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec:
    selector:
        training.kubeflow.org/job-name: spread
    ports: [{port: 9090}]
