local parts = import 'flowers/parts.libsonnet';
local k = import 'k.libsonnet';
local params = std.extVar('__ksonnet/params').components.train;
local env = std.extVar('__ksonnet/environments');

local role(count, gpus) = {
  replicas: count,
  template: {
    spec: parts.podSpec(params, {
      name: 'tensorflow',
      image: params.image,
      command: ['python', 'train.py', '--steps=' + params.steps],
      resources: {
        requests: { cpu: '2', memory: '4Gi' },
        limits: if gpus > 0 then { 'nvidia.com/gpu': gpus },
      },
    }),
  },
};

k.core.v1.list.new([{
  apiVersion: 'kubeflow.org/v1alpha2',
  kind: 'TFJob',
  metadata: { name: params.name, namespace: env.namespace },
  spec: {
    tfReplicaSpecs: {
      Master: role(1, params.numGpu),
      Worker: role(params.numWorkers, params.numGpu),
      Ps: if params.numPs > 0 then role(params.numPs, 0) { tfReplicaType: 'PS' },
    },
  },
}])
