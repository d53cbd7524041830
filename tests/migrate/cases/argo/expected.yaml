apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: train-}
spec:
  entrypoint: train
  arguments:
    parameters: [{name: workers, value: "2"}]
  templates:
    - name: train
      resource:
        action: create
        failureCondition: "status.conditions.0.type==Failed,status.conditions.1.type==Failed,status.conditions.2.type==Failed,status.conditions.3.type==Failed,status.conditions.4.type==Failed,status.conditions.5.type==Failed"  # any worker
        successCondition: status.completionTime
        manifest: |
          apiVersion: kubeflow.org/v1
          kind: TFJob
          metadata:
            name: train-{{workflow.uid}}
          spec:
            runPolicy:
              cleanPodPolicy: All
            tfReplicaSpecs:
              Worker:
                replicas: {{workflow.parameters.workers}}  # a number
                restartPolicy: Never
                template:
                  spec:
                    containers:
                      - {name: tensorflow, image: "example.com/train:1", args: ["--run={{ workflow.name }}"]}

      outputs:
        parameters:
          - name: done
            valueFrom: {jsonPath: '{.status.replicaStatuses.Worker.succeeded}'}
    - name: remove
      resource:
        action: delete
        manifest: "apiVersion: kubeflow.org/v1\nkind: TFJob\nmetadata:\n  name: train-{{workflow.uid}}\n"
    - name: pod
      resource:
        action: get
        successCondition: status.phase == Succeeded
        manifest: |
          {apiVersion: v1, kind: Pod, metadata: {name: export}}
