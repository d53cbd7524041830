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
        failureCondition: "status.tfReplicaStatuses.Worker.failed > 0"  # any worker
        successCondition: status.state == Succeeded
        manifest: |
          apiVersion: kubeflow.org/v1alpha1
          kind: TFJob
          metadata:
            name: train-{{workflow.uid}}
          spec:
            replicaSpecs:
              - tfReplicaType: WORKER
                replicas: {{workflow.parameters.workers}}  # a number
                template:
                  spec:
                    restartPolicy: Never
                    containers:
                      - {name: tensorflow, image: "example.com/train:1", args: ["--run={{ workflow.name }}"]}
            terminationPolicy:
              chief: {replicaName: WORKER, replicaIndex: 0}

      outputs:
        parameters:
          - name: done
            valueFrom: {jsonPath: '{.status.tfReplicaStatuses.Worker.succeeded}'}
    - name: remove
      resource:
        action: delete
        manifest: "apiVersion: kubeflow.org/v1alpha1\nkind: TFJob\nmetadata:\n  name: train-{{workflow.uid}}\n"
    - name: pod
      resource:
        action: get
        successCondition: status.phase == Succeeded
        manifest: |
          {apiVersion: v1, kind: Pod, metadata: {name: export}}
