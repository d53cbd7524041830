apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: team}
spec:
  mlPolicy:
    numNodes: 1
    mpi:
      numProcPerNode: 2
      mpiImplementation: OpenMPI
      sshAuthMountPath: /home/mpi/.ssh
      runLauncherAsNode: true
  template:
    spec:
      network: {publishNotReadyAddresses: true}
      successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
      replicatedJobs:
        - name: node
          template:
            spec:
              template:
                spec:
                  containers:
                    - name: node
                      image: registry.example.com/ranker:1.4
                      command: [/usr/sbin/sshd, -De]
                      readinessProbe: {tcpSocket: {port: 2222}}
                      resources: {requests: {cpu: 1}}
        - name: launcher
          replicas: 1
          dependsOn: [{name: node, status: Ready}]
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  securityContext: {runAsUser: 1000}
                  containers:
                    - name: node
                      image: registry.example.com/ranker:1.4
                      resources: {requests: {cpu: 1}}
