local auxiliary = import '../util/auxiliary.libsonnet';
local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local waves = import '../util/waves.libsonnet';
local containerMixins = import 'container.libsonnet';
local gpu = import 'gpu.libsonnet';
local naming = import 'naming.libsonnet';

// Steps fill the claims that the job makes, even those that its trainers only read.
local writable(template, job) =
  local claims = [each.metadata.name for each in std.objectValues(job.companions) if each.kind == 'PersistentVolumeClaim'];
  local own = [
    volume.name
    for volume in values.get(template.spec, 'volumes', [])
    if std.member(claims, values.dig(volume, ['persistentVolumeClaim', 'claimName']))
  ];
  local opened(mount) = if std.member(own, mount.name) then values.without(mount, ['readOnly']) else mount;
  if own == [] then template
  else template { spec+: { containers: [each { volumeMounts: std.map(opened, super.volumeMounts) } for each in super.containers] } };

// The gpu mixin edits a job's roles, so the step poses as one. `metadata` names the platform.
local withGpus(template, metadata, value) =
  local options = if std.isNumber(value) then { count: value } else value;
  local get(field) = values.get(options, field);
  local posing = { metadata: metadata, spec: { tfReplicaSpecs: { Worker: { template: template } } } };
  local result = posing + gpu.gpu(get('count'), get('type'), get('resource'), get('shm'));
  if value == null then template else result.spec.tfReplicaSpecs.Worker.template;

local nameOf(job, step) = naming.baseName(job) + '-' + step.name;

// `earlier` is the job's metadata before this mixin. The final one may hold a hash of this step.
local stepJob(job, earlier, step, field, annotations) =
  local container = values.only(step, ['name', 'image', 'command']) + values.compact({
    args: if std.objectHas(step, 'args') then containerMixins.argumentList([], step.args),
    resources: containerMixins.fullResources(values.get(step, 'resources')),
  });
  local policy = values.get(job.spec, 'runPolicy', {});
  auxiliary.likeJob(job, {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: nameOf(job, step),
      labels: { ['tfgen.dev/' + field + '-step']: step.name },
      annotations: annotations,
    },
    spec: values.only(values.compact(policy), ['activeDeadlineSeconds']) + {
      template: withGpus(writable(auxiliary.template(job, container), job), earlier, values.get(step, 'gpu')) { spec+: { restartPolicy: 'Never' } },
    },
  });

local afterJob(job, earlier, step, index) =
  local when = values.get(step, 'when');
  local annotations = waves.annotation(waves.of(earlier) + 1 + index) + values.compact({ 'tfgen.dev/step-id': nameOf(job, step), 'tfgen.dev/when': when });
  stepJob(job, earlier, step, 'after', annotations) + { spec+: if when != null || naming.isInSweep(job) then { suspend: true } else {} };

local indices(steps) = std.range(0, std.length(steps) - 1);

{
  // Adds a Job for each step, on the job's storage and identity. They take the Argo CD sync waves
  // just before the job's, so that all jobs still start together. `kubectl apply` keeps no order.
  //   steps: [{ name, command, args, image, resources, gpu }]. The image is the job's by default.
  prepare(steps)::
    {
      metadata: values.filled(merge(earlier, { annotations: { 'tfgen.dev/prepare-steps': null } })),
      local job = self,
      local earlier = super.metadata,
      local wave(index) = waves.annotation(waves.of(earlier) - std.length(steps) + index),
      companions+:: { ['step/%03d' % index]: stepJob(job, earlier, steps[index], 'prepare', wave(index)) for index in indices(steps) },
    },

  // The same, for steps that follow a successful training. A step may also have `when`, a
  // condition on the job's outputs. Only tfgen can test that, or choose the best job of a sweep,
  // so such a step is suspended until tfgen starts it.
  after(steps):: {
    local job = self,
    local earlier = super.metadata,
    local ids = [nameOf({ metadata: earlier }, step) for step in steps],
    metadata: merge(earlier, { annotations: { 'tfgen.dev/after-steps': std.join(',', ids) } }),
    companions+:: { ['then/%03d' % index]: afterJob(job, earlier, steps[index], index) for index in indices(steps) },
  },
}
