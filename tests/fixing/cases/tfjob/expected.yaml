# The nightly ranker.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
    name: ranker   # four spaces throughout
    labels: {team: search, version: "1.10"}
spec:
    # saves money
    runPolicy:
        cleanPodPolicy: Running  # not All
        backoffLimit: 3

    tfReplicaSpecs:
        Chief:
            restartPolicy: Never
            template:
                spec:
                    containers:
                    - name: tensorflow
                      image: 'example.com/ranker:1'   # pinned
                      args: [--epochs, "010"]
                      resources: {limits: {memory: 4Gi, cpu: 1}}
                    nodeSelector:
                        pool: training  # the big machines
        Worker:
            replicas: 2
            restartPolicy: Never
            template:
                spec:
                    containers:
                    - name: tensorflow
                      image: example.com/ranker:1
                      resources: {limits: {memory: 4Gi, cpu: 1}}
                      env:
                      - name: DEBUG
                        value: "no"   # for now
