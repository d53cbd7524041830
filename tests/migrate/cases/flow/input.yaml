apiVersion: mlkube.io/v1beta1
kind: TfJob
metadata: {name: flow}
spec: {
  schedulerName: volcano,  # gang
  replica_specs: [
    {tf_replica_type: MASTER, tf_port: "2223", template: {spec: {containers: [{name: main, image: "a:1"}]}}},
    {tf_replica_type: PS, template: {spec: {containers: [{image: "a:1", ports: [{containerPort: 6006}]}]}}},
  ],
}
