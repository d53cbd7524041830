apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: search}
spec:
  parameters:
    - {name: rate, parameterType: double, feasibleSpace: {min: "0.01", max: "0.1"}}
  trialTemplate:
    primaryContainerName: tensorflow
    primaryPodLabels:
      training.kubeflow.org/job-role: master
    trialParameters: [{name: rate, reference: rate}]
    trialSpec:
      apiVersion: kubeflow.org/v1
      kind: TFJob
      spec:
        runPolicy:
          activeDeadlineSeconds: 3600
          cleanPodPolicy: Running
        tfReplicaSpecs:
          Worker:
            replicas: 2
            template:
              spec:
                containers:
                  - name: tensorflow
                    image: example.com/train:1
                    args:
                      - --rate=${trialParameters.rate}
---
apiVersion: kubeflow.org/v1alpha1
kind: StudyJob
metadata: {name: older}
spec:
  workerSpec:
    goTemplate:
      rawTemplate: |-
        apiVersion: "kubeflow.org/v1"
        kind: TFJob
        metadata:
          name: {{.WorkerID}}
        spec:
          runPolicy:
            cleanPodPolicy: Running
          tfReplicaSpecs:
            Worker:
              replicas: 2
              template:
                spec:
                  containers:
                    - name: tensorflow
                      image: example.com/train:1
                      command:
                        - python
                        {{- with .HyperParameters}}
                        {{- range .}}
                        - "{{.Name}}={{.Value}}"
                        {{- end}}
                        {{- end}}
