apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: ranker}
spec:
  slotsPerWorker: 1
  mpiImplementation: OpenMPI
  sshAuthMountPath: /home/mpi/.ssh
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy: {cleanPodPolicy: Running, backoffLimit: 2}
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: registry.example.com/ranker:1.4
              command: [mpirun, -np, "2", python, train.py]
              securityContext: {runAsUser: 1000}
              resources: {requests: {cpu: 1}}
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: worker
              image: registry.example.com/ranker:1.4
              command: [/usr/sbin/sshd, -De]
              resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}
