# The job of each trial in experiment.yaml. Katib fills in the learning rate.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: mnist-trial
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  args: {learning-rate: "${trialParameters.rate}"}
  resources: {cpu: 2, memory: 4Gi}
