# Trains with the template that `tfgen pipeline mnist.yaml --format argo-template` writes, and
# deploys the model only if it is accurate enough.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: deploy-if-accurate-
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - - name: train
            templateRef: {name: mnist, template: main}
            arguments:
              parameters:
                - {name: workers, value: "4"}
        - - name: deploy
            template: deploy
            when: "{{steps.train.outputs.parameters.accuracy}} > 0.8"
            arguments:
              parameters:
                - {name: model, value: "{{steps.train.outputs.parameters.model}}"}
    - name: deploy
      inputs:
        parameters:
          - name: model
      container:
        image: docker.io/library/busybox:1.37
        command: [echo, deploying, "{{inputs.parameters.model}}"]
