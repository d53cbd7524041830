// Applies a spec to a finished TFJob. `before` and `after` are the specs that its workloads would
// have, were they generated from the job as it was and as it becomes.
local values = import 'util/values.libsonnet';

local specOf(kind, job) = [each for each in tf.objects(job) if each.kind == kind][0].spec;

local step(job, template) = specOf('Job', job + tf.prepare([values.only(template.spec.containers[0], ['name'])]));

// A TensorBoard that is not tied to a disk now has its logs on a claim that any node can mount.
local tensorboard(job, template) =
  local flag = '--logdir=', command = values.get(template.spec.containers[0], 'command', []);
  local logDir = ([each[std.length(flag):] for each in command if std.startsWith(each, flag)] + [''])[0];
  local claims = std.prune([values.dig(each, ['persistentVolumeClaim', 'claimName']) for each in values.get(template.spec, 'volumes', [])]);
  local shared = {
    [name]: { kind: 'PersistentVolumeClaim', metadata: { name: name }, spec: { accessModes: ['ReadWriteMany'] } }
    for name in std.set(claims)
    if values.dig(template.spec, ['affinity', 'podAffinity']) == null
  };
  specOf('Deployment', job { companions:: shared } + tf.tensorboard(logDir));

function(input)
  local job = tf.apply(input.job + tf.metadata(input.metadata), input.spec);
  local workloads(job) = [(if each.kind == 'Job' then step else tensorboard)(job, each.spec.template) for each in input.workloads];
  { objects: tf.objects(job), before: workloads(input.job), after: workloads(job) }
