apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: ranker}
spec:
  enableDynamicWorker: true
  tfReplicaSpecs:
    Worker:
      template:
        metadata: {labels: {team: search}}
        spec:
          schedulerName: volcano
          schedulingGates: [{name: example.com/quota}]
          nodeSelector: {example.com/accelerator: nvidia-l4}
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            - {key: spot, operator: Equal, value: "true", effect: NoExecute, tolerationSeconds: 30}
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: zone, operator: In, values: [a, b]}
                      - {key: cores, operator: Gt, values: ["8"]}
                    matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 10, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector: {}
                  matchLabelKeys: [training.kubeflow.org/job-name]
                  topologyKey: kubernetes.io/hostname
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 50
                  podAffinityTerm:
                    topologyKey: topology.kubernetes.io/zone
                    namespaces: [serving]
                    mismatchLabelKeys: [team]
                    labelSelector:
                      matchLabels: {app: web}
                      matchExpressions: [{key: tier, operator: NotIn, values: [batch]}]
          topologySpreadConstraints:
            - maxSkew: 1
              minDomains: 2
              topologyKey: topology.kubernetes.io/zone
              whenUnsatisfiable: DoNotSchedule
              nodeTaintsPolicy: Honor
              labelSelector: {matchLabels: {app: ranker}}
              matchLabelKeys: [team]
          resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
          resources: {requests: {cpu: 2}, limits: {memory: 4Gi}}
          containers:
            - name: tensorflow
              image: registry.example.com/ranker:1.4
              resources: {claims: [{name: gpu}], requests: {cpu: 1}, limits: {memory: 2Gi}}
