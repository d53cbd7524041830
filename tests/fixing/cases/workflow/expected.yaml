apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: train-}
spec:
  entrypoint: train
  arguments: {parameters: [{name: workers, value: "2"}]}
  templates:
    - name: train
      resource:
        action: create
        manifest: |  # as text
          apiVersion: kubeflow.org/v1
          kind: TFJob
          metadata:
            name: {{workflow.name}}
          spec:
            runPolicy:
              backoffLimit: 2  # then give up
            tfReplicaSpecs:
              Worker:
                replicas: {{workflow.parameters.workers}}
                restartPolicy: Never
                template:
                  spec:
                    containers:
                      - name: tensorflow
                        image: example.com/ranker:1
                        env: [{name: SEED, value: "1"}]

        successCondition: status.completionTime
