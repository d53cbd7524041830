apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: ranker
  namespace: default
  labels: {team: search, app.kubernetes.io/name: ranker}
  annotations: {example.com/owner: "Search team"}
  ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: owner, uid: 0b5f7c1e, controller: true}
spec:
  runPolicy:
    cleanPodPolicy: Running
    backoffLimit: 3
    activeDeadlineSeconds: 3600
    ttlSecondsAfterFinished: 600
    suspend: false
    managedBy: kubeflow.org/training-operator
    schedulingPolicy: {minAvailable: 2, queue: research, minResources: {cpu: "4"}}
  tfReplicaSpecs:
    Chief:
      replicas: 1
      restartPolicy: OnFailure
      template:
        metadata:
          labels: {team: search}
          annotations:
            sidecar.istio.io/inject: "false"
            controller.kubernetes.io/pod-deletion-cost: "10"
          finalizers: [example.com/keep]
        spec:
          activeDeadlineSeconds: 3600
          serviceAccountName: trainer
          imagePullSecrets: [{name: registry}]
          containers:
            - name: tensorflow
              image: registry.example.com/ranker:1.4
              imagePullPolicy: IfNotPresent
              command: [python, /app/train.py]
              args: [--epochs=3]
              workingDir: /app
              terminationMessagePolicy: FallbackToLogsOnError
              ports:
                - {name: tfjob-port, containerPort: 3333}
                - {name: metrics, containerPort: 9090, protocol: TCP, hostPort: 9090}
              env:
                - {name: EPOCHS, value: "3"}
                - {name: TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token, optional: true}}}
                - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level}}}
                - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
                - {name: TEAM, valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}}
                - name: MEMORY
                  valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}
              envFrom:
                - {prefix: APP_, configMapRef: {name: settings}}
                - {secretRef: {name: hub}}
              resources:
                requests: {cpu: 500m, memory: 2Gi, nvidia.com/gpu: 1, ephemeral-storage: 1G}
                limits: {cpu: 2, memory: 2Gi, nvidia.com/gpu: 1, hugepages-2Mi: 64Mi}
    PS:
      replicas: 2
      template:
        spec:
          hostNetwork: true
          dnsPolicy: ClusterFirstWithHostNet
          containers:
            - name: tensorflow
              image: registry.example.com/ranker:1.4
              ports: [{name: metrics, containerPort: 9090, hostPort: 9090}]
              resources: {requests: {cpu: 1}}
            - name: exporter
              image: registry.example.com/exporter:2
              ports: [{containerPort: 9100}]
