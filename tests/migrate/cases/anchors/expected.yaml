# The roles share one template.
apiVersion: 'kubeflow.org/v1'
kind: TFJob
metadata: {name: shared}
spec:
  # on the same disk
  tfReplicaSpecs:
    # The chief.
    Master: &base
      # Nodes are preemptible.
      restartPolicy: "OnFailure"  # so retry
      # decides
      template: &pod
        spec:
          volumes:
          - name: data
            emptyDir: {}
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
    Worker:
      <<: *base
      replicas: 010
    PS:
      restartPolicy: OnFailure
      template:
        spec:
          volumes:
          - name: data
            emptyDir: {}
          containers:
          - name: tensorflow
            image: example.com/train:1
            env:
            - name: RATE
              value: "1e-3"
            args:
            - "first line\n\nthird line\n"
            ports:
            - name: tfjob-port
              containerPort: 3333
  runPolicy:
    # Kept for a day.
    ttlSecondsAfterFinished: 86400  # seconds
    cleanPodPolicy: All
