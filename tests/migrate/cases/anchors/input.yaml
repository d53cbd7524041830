# The roles share one template.
apiVersion: 'tensorflow.org/v1alpha1'
kind: TfJob
metadata: {name: shared}
spec:
  tensorboard:  # on the same disk
    logDir: /data/logs
    volumes: &volumes
    - {name: data, emptyDir: {}}
  replicaSpecs:
  # The chief.
  - &base
    tfReplicaType: MASTER  # decides
    template: &pod
      spec:
        volumes: *volumes
        # Nodes are preemptible.
        restartPolicy: "OnFailure"  # so retry
        containers:
        - name: tensorflow
          image: example.com/train:1
          env:
          - {name: RATE, value: "1e-3"}
          args:
          - |
            first line

            third line

  # The workers.
  - <<: *base
    tfReplicaType: WORKER
    replicas: 010
  - tfReplicaType: PS
    tfPort: 3333
    template: *pod
  # Kept for a day.
  ttlSecondsAfterFinishing: 86400  # seconds
