// The job's constructor, and the list of all that a job needs.
local naming = import 'mixins/naming.libsonnet';
local roleMixins = import 'mixins/roles.libsonnet';
local kinds = import 'tables/kinds.json';
local labels = import 'util/labels.libsonnet';
local nodes = import 'util/nodes.libsonnet';
local pods = import 'util/pods.libsonnet';
local values = import 'util/values.libsonnet';
local waves = import 'util/waves.libsonnet';

// What others depend on comes first.
local usedByPods = ['ServiceAccount', 'ConfigMap', 'PersistentVolume', 'PersistentVolumeClaim'];
local kindOrder = usedByPods + ['Job'] + std.objectFields(kinds);
local isJob(object) = std.objectHas(kinds, object.kind);
local rank(object) =
  if naming.isAfterStep(object) then std.length(kindOrder)
  else (std.find(object.kind, kindOrder) + [std.length(kindOrder)])[0];

// Flux would empty each `${NAME}` in the commands of what works beside a job that it spares.
local sparedByFlux(job, object) =
  local key = 'kustomize.toolkit.fluxcd.io/substitute';
  local isJobSpared = std.member([values.dig(job.metadata, [field, key]) for field in ['labels', 'annotations']], 'disabled');
  if isJobSpared && std.member(['Job', 'Deployment'], object.kind)
  then { annotations: values.get(object.metadata, 'annotations', {}) { [key]: 'disabled' } }
  else {};

{
  // A job with defaults that end well.
  //   name, namespace: the job's.
  //   image: every role's, until a mixin changes it.
  //   roles: counts by role name.
  //   framework: 'tensorflow', 'pytorch' or 'jax'. Under PyTorch one of the workers becomes the
  //     Master, unless `roles` has a count for `master`.
  new(name, image, roles={ worker: 1 }, namespace=null, framework='tensorflow')::
    assert std.member(['tensorflow', 'pytorch', 'jax'], framework) : 'unknown framework ' + framework;
    local kindName = [each for each in std.objectFields(kinds) if kinds[each].container == framework][0], kind = kinds[kindName];
    local masterIsWorker = framework == 'pytorch' && std.map(std.asciiLower, std.objectFields(roles)) == ['worker'];
    local counts = if masterIsWorker then roleMixins.withMaster(std.objectValues(roles)[0]) else roles;
    assert std.isString(name) && std.isString(image) : 'name and image must be text';
    local template = {
      // A sidecar that never exits would keep the pod from completing.
      metadata: { annotations: nodes.stayPut { 'sidecar.istio.io/inject': 'false' } },
      spec: {
        containers: [{ name: kind.container, image: image, terminationMessagePolicy: 'FallbackToLogsOnError' }],
      },
    };
    {
      apiVersion: kind.apiVersion,
      kind: kindName,
      metadata: values.compact({
        name: name,
        namespace: namespace,
        annotations: if masterIsWorker then { [pods.masterIsWorkerAnnotation]: 'true' },
      }),
      spec: {
        // The operator's default leaves parameter servers running after the job ends.
        runPolicy: { cleanPodPolicy: 'Running' },
        [kind.replicaField]: {
          [roleMixins.key(role, kind)]: { replicas: counts[role], restartPolicy: 'Never', template: template }
          for role in std.objectFields(counts)
          if counts[role] > 0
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
    local steps = [each for each in std.objectValues(companions) if values.dig(each.metadata, ['labels', 'tfgen.dev/prepare-step']) != null];
    // The first step's wave and no earlier, since a claim may not bind until a pod uses it.
    local firstWave = std.sort([waves.of(each.metadata) for each in steps])[0];
    local inTime(object) = if steps != [] && std.member(usedByPods, object.kind) then waves.joining(firstWave, object) else object;
    local shared = labels.shared(job);
    local labelled(object) = labels.on(object, values.without(shared, std.objectFields(values.get(object.metadata, 'labels', {}))));
    std.sort([placed(labelled(inTime(companions[key]))) for key in std.objectFields(companions)] + [job], rank),

  // The reverse: one job among other objects, as a job with those for companions.
  fromObjects(objects)::
    std.filter(isJob, objects)[0] {
      companions:: {
        ['%04d' % index]: objects[index]
        for index in std.range(0, std.length(objects) - 1)
        if !isJob(objects[index])
      },
    },

  // The objects as a `v1` List for `kubectl apply -f -`.
  list(job):: { apiVersion: 'v1', kind: 'List', items: $.objects(job) },
}
