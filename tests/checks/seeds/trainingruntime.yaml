apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata: {name: team, labels: {trainer.kubeflow.org/framework: torch}}
spec:
  mlPolicy:
    numNodes: 2
    torch: {envInjection: {targets: [{jobName: node, containerNames: [probe]}]}}
  template:
    metadata: {labels: {team: search}}
    spec:
      failurePolicy: {rules: [{name: any, action: FailJobSet}]}
      volumeClaimPolicies:
        - templates:
            - metadata: {name: initializer}
              spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
      replicatedJobs:
        - name: dataset-initializer
          replicas: 1
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: dataset-initializer}}
            spec:
              template:
                spec:
                  containers:
                    - name: dataset-initializer
                      image: registry.example.com/fetch:1
                      volumeMounts: [{name: initializer, mountPath: /workspace}]
        - name: node
          dependsOn: [{name: dataset-initializer, status: Complete}]
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec:
              backoffLimit: 0
              template:
                spec:
                  activeDeadlineSeconds: 3000
                  initContainers: [{name: probe, image: registry.example.com/probe:1}]
                  containers:
                    - name: node
                      image: registry.example.com/ranker:1.4
                      volumeMounts: [{name: initializer, mountPath: /workspace}]
                      resources: {requests: {cpu: 1}}
