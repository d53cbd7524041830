apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: ranker}
spec:
  suspend: false
  managedBy: jobset.sigs.k8s.io/jobset-controller
  ttlSecondsAfterFinished: 600
  network: {subdomain: ranker, enableDNSHostnames: true}
  coordinator: {replicatedJob: workers, jobIndex: 1, podIndex: 1}
  startupPolicy: {startupPolicyOrder: AnyOrder}
  successPolicy: {operator: All, targetReplicatedJobs: [workers]}
  failurePolicy:
    maxRestarts: 2
    restartStrategy: Recreate
    rules:
      - {name: fatal, action: FailJobSet, onJobFailureReasons: [PodFailurePolicy]}
      - {name: other, action: RestartJobSet, targetReplicatedJobs: [workers]}
  volumeClaimPolicies:
    - retentionPolicy: {whenDeleted: Retain}
      templates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
  replicatedJobs:
    - name: fetch
      groupName: setup
      template:
        spec:
          completionMode: NonIndexed
          activeDeadlineSeconds: 600
          template:
            spec:
              containers:
                - name: fetch
                  image: registry.example.com/fetch:1
                  volumeMounts: [{name: data, mountPath: /data}]
                  resources: {requests: {cpu: 1}}
    - name: workers
      replicas: 2
      dependsOn: [{name: fetch, status: Complete}]
      template:
        metadata: {labels: {team: search}}
        spec:
          parallelism: 2
          completions: 2
          backoffLimit: 0
          podReplacementPolicy: Failed
          podFailurePolicy:
            rules:
              - {action: FailJob, onExitCodes: {containerName: trainer, operator: In, values: [1, 2]}}
              - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: trainer
                  image: registry.example.com/ranker:1.4
                  resources: {requests: {cpu: 1}}
