// The TFJob constructor, and the list of all that a job needs.
local roleMixins = import 'mixins/roles.libsonnet';
local nodes = import 'util/nodes.libsonnet';
local values = import 'util/values.libsonnet';

// What others depend on comes first.
local kindOrder = ['ServiceAccount', 'ConfigMap', 'PersistentVolume', 'PersistentVolumeClaim', 'Job', 'TFJob'];
local rank(object) = (std.find(object.kind, kindOrder) + [std.length(kindOrder)])[0];

// Flux would empty each `${NAME}` in the commands of what works beside a job that it spares.
local sparedByFlux(job, object) =
  local key = 'kustomize.toolkit.fluxcd.io/substitute';
  local isJobSpared = std.member([values.dig(job.metadata, [field, key]) for field in ['labels', 'annotations']], 'disabled');
  if isJobSpared && std.member(['Job', 'Deployment'], object.kind)
  then { annotations: values.get(object.metadata, 'annotations', {}) { [key]: 'disabled' } }
  else {};

{
  // A TFJob with defaults that end well.
  //   name, namespace: the job's.
  //   image: every role's, until a mixin changes it.
  //   roles: counts by role name.
  new(name, image, roles={ worker: 1 }, namespace=null)::
    assert std.isString(name) && std.isString(image) : 'name and image must be text';
    local template = {
      // A sidecar that never exits would keep the pod from completing.
      metadata: { annotations: nodes.stayPut { 'sidecar.istio.io/inject': 'false' } },
      spec: {
        containers: [{ name: 'tensorflow', image: image, terminationMessagePolicy: 'FallbackToLogsOnError' }],
      },
    };
    {
      apiVersion: 'kubeflow.org/v1',
      kind: 'TFJob',
      metadata: values.compact({ name: name, namespace: namespace }),
      spec: {
        // The operator's default leaves parameter servers running after the job ends.
        runPolicy: { cleanPodPolicy: 'Running' },
        tfReplicaSpecs: {
          [roleMixins.key(role)]: { replicas: roles[role], restartPolicy: 'Never', template: template }
          for role in std.objectFields(roles)
          if roles[role] > 0
        },
      },
    },

  // The job and the companions that mixins left in its hidden `companions` map, in the order
  // in which to create them.
  objects(job)::
    local namespace = values.only(values.compact(job.metadata), ['namespace']);
    local companions = if 'companions' in job then values.once(job.companions) else {};
    local placed(object) =
      if object.kind == 'PersistentVolume' then object
      else object { metadata: namespace + object.metadata + sparedByFlux(job, object) };
    std.sort([placed(companions[key]) for key in std.objectFields(companions)] + [job], rank),

  // The reverse: one TFJob among other objects, as a job with those for companions.
  fromObjects(objects)::
    [each for each in objects if each.kind == 'TFJob'][0] {
      companions:: {
        ['%04d' % index]: objects[index]
        for index in std.range(0, std.length(objects) - 1)
        if objects[index].kind != 'TFJob'
      },
    },

  // The objects as a `v1` List for `kubectl apply -f -`.
  list(job):: { apiVersion: 'v1', kind: 'List', items: $.objects(job) },
}
