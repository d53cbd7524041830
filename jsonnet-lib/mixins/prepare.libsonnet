local auxiliary = import '../util/auxiliary.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local containerMixins = import 'container.libsonnet';
local naming = import 'naming.libsonnet';

local wave(number) = { 'argocd.argoproj.io/sync-wave': std.toString(number) };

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

local stepJob(job, step, index) =
  local container = values.only(step, ['name', 'image', 'command']) + values.compact({
    args: if std.objectHas(step, 'args') then containerMixins.argumentList([], step.args),
    resources: containerMixins.fullResources(values.get(step, 'resources')),
  });
  local policy = values.get(job.spec, 'runPolicy', {});
  auxiliary.likeJob(job, {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: naming.baseName(job) + '-' + step.name,
      labels: { 'tfgen.dev/prepare-step': step.name },
      // The first step shares wave 0 with the claims, which may not bind until a pod uses them.
      annotations: wave(index),
    },
    spec: { backoffLimit: 0 } + values.only(values.compact(policy), ['backoffLimit', 'activeDeadlineSeconds']) + {
      template: writable(auxiliary.template(job, container), job) { spec+: { restartPolicy: 'Never' } },
    },
  });

{
  // Adds a Job for each step, on the job's storage and identity. Argo CD's sync waves order them
  // before the training; `kubectl apply` does not.
  //   steps: [{ name, command, args, image, resources }]. The image is the job's by default.
  prepare(steps)::
    pods.patchJob('metadata', { annotations: wave(std.length(steps)) }) + {
      local job = self,
      companions+:: { ['step/%03d' % index]: stepJob(job, steps[index], index) for index in std.range(0, std.length(steps) - 1) },
    },
}
