# Lacks only `trialSpec`, which is the job that job.yaml gives: see docs/guides/sweeps.md.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: mnist-search
spec:
  objective: {type: maximize, objectiveMetricName: accuracy}
  algorithm: {algorithmName: bayesianoptimization}
  parallelTrialCount: 2
  maxTrialCount: 12
  maxFailedTrialCount: 3
  parameters:
    - name: rate
      parameterType: double
      feasibleSpace: {min: "0.0001", max: "0.1"}
  trialTemplate:
    primaryContainerName: tensorflow
    trialParameters:
      - {name: rate, reference: rate}
