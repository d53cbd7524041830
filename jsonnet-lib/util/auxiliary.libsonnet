// The pod of something that works beside the job: it has the job's storage, identity, environment
// and security settings, and none of its accelerators or sidecars.
local roleMixins = import '../mixins/roles.libsonnet';
local singleNode = import '../mixins/single-node.libsonnet';
local devices = import 'devices.libsonnet';
local merge = import 'merge.libsonnet';
local nodes = import 'nodes.libsonnet';
local pods = import 'pods.libsonnet';
local script = import 'script.libsonnet';
local values = import 'values.libsonnet';

local podFields = ['serviceAccountName', 'imagePullSecrets', 'securityContext', 'priorityClassName', 'initContainers'];
local kueueLabels = ['kueue.x-k8s.io/queue-name', 'kueue.x-k8s.io/priority-class'];
local containerFields = ['image', 'imagePullPolicy', 'workingDir', 'envFrom', 'securityContext', 'terminationMessagePolicy'];

local firstOfEach(items, field) = std.foldl(
  function(kept, item) if std.member([each[field] for each in kept], item[field]) then kept else kept + [item], items, []
);

// These mean something only in a pod that the operator made.
local isForTrainers(variable) =
  std.member(['TF_CONFIG', 'TFGEN_OUTPUTS', 'TFGEN_JOB_NAME'], variable.name)
  || std.startsWith(variable.name, 'TPU_WORKER_')
  || std.startsWith(variable.name, 'TPU_PROCESS_');

{
  // Marks the pods that hold a single-node disk which TensorBoard keeps attached between runs.
  diskLabel:: 'tfgen.dev/disk',

  // A step's Job with the job's queue and retries, and the trainer's CPU and memory where it names
  // none. A namespace with a quota refuses a pod without them.
  likeJob(job, step)::
    local typical = roleMixins.typical(pods.specs(job.spec)).template;
    local container = step.spec.template.spec.containers[0], own = values.get(container, 'resources', {});
    local unnamed = [name for name in ['cpu', 'memory'] if !values.some([name in part for part in std.objectValues(values.compact(own))])];
    local resources = values.filled({
      [part]: values.only(values.dig(pods.trainer(typical), ['resources', part], {}), unnamed) + values.get(own, part, {})
      for part in ['requests', 'limits']
    });
    local volcano = values.dig(job.spec, ['runPolicy', 'schedulingPolicy', 'queue']);
    step {
      metadata+: { labels+: values.only(values.get(job.metadata, 'labels', {}), kueueLabels) },
      spec: merge(step.spec, {
        // A step's pods are replaced, not restarted, and such a Job fails only past its limit.
        backoffLimit: std.max(0, values.dig(job.spec, ['runPolicy', 'backoffLimit'], 0) - 1),
        template: merge(
          { spec: { containers: [values.filled({ name: container.name, resources: resources })] } },
          if volcano == null then {} else nodes.inVolcanoQueue(volcano)
        ),
      }),
    },

  // A pod template whose one container is the trainer's, changed by the fragment `container`.
  template(job, container)::
    local specs = values.once(pods.specs(job.spec));
    local typical = roleMixins.typical(specs).template;
    local templates = [typical] + [specs[key].template for key in std.objectFields(specs)];
    local trainer = pods.trainer(typical);
    local mounts = firstOfEach(
      [mount for each in templates for mount in values.get(pods.trainer(each), 'volumeMounts', [])], 'mountPath'
    );
    local initContainers = values.get(typical.spec, 'initContainers', []);
    local used = [mount.name for mount in mounts + std.flatMap(function(each) values.get(each, 'volumeMounts', []), initContainers)];
    local volumes = firstOfEach([
      volume
      for each in templates
      for volume in values.get(each.spec, 'volumes', [])
      if std.member(used, volume.name)
    ], 'name');
    // A block disk is made in the zone of the first pod that mounts it, so go where the job can.
    local members = [specs[key].template.spec for key in std.objectFields(specs) if singleNode.isMember(specs[key])];
    local disk = std.foldl(
      function(all, each) all + values.only(values.dig(each, ['metadata', 'labels'], {}), [$.diskLabel]), templates, {}
    );
    local withDisk = if disk == {} then {} else { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [
      { labelSelector: { matchLabels: disk }, topologyKey: 'kubernetes.io/hostname' },
    ] } };
    // A command in the job's own image has the job's requirements.
    local installed =
      if std.objectHas(container, 'command') && values.get(container, 'image', trainer.image) == trainer.image
      then container { command: script.installation(trainer) + container.command }
      else container;
    local placement = if members == [] then {} else
      local last = members[std.length(members) - 1];
      values.only(last, ['nodeSelector', 'tolerations']) { affinity: values.only(last.affinity, ['nodeAffinity']) + withDisk };
    local annotations = std.foldl(function(all, each) values.dig(each, ['metadata', 'annotations'], {}) + all, templates, {});
    values.once({
      metadata: values.filled({
        annotations: annotations,
        labels: values.without(values.dig(typical, ['metadata', 'labels'], {}), ['tfgen.dev/single-node', devices.sliceLabel]) + disk,
      }),
      spec: values.filled(values.only(typical.spec, podFields) + placement + {
        volumes: volumes,
        containers: [merge(values.filled(values.only(trainer, containerFields) {
          env: [each for each in values.get(trainer, 'env', []) if !isForTrainers(each)],
          volumeMounts: mounts,
        }), installed)],
      }),
    }),
}
