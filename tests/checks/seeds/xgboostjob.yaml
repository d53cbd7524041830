apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata: {name: ranker}
spec:
  runPolicy: {cleanPodPolicy: All, managedBy: kubeflow.org/training-operator}
  xgbReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: xgboost
              image: registry.example.com/ranker:1.4
              ports: [{name: xgboostjob-port, containerPort: 9991}]
              resources: {requests: {cpu: 1}}
    Worker:
      replicas: 2
      template:
        spec:
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
          containers:
            - name: xgboost
              image: registry.example.com/ranker:1.4
              envFrom: [{secretRef: {name: bucket}}]
              volumeMounts: [{name: data, mountPath: /data, readOnly: true}]
              resources: {requests: {cpu: 1}}
