// Applies a spec to a finished TFJob. `before` and `after` are what its dependants would
// be, were they generated from the job as it was and as it becomes.
local values = import 'util/values.libsonnet';

local ofKind(kind, job) = [each for each in tf.objects(job) if each.kind == kind][0];

local step(job, own) =
  local made = ofKind('Job', job + tf.prepare([values.only(own.template.spec.containers[0], ['name'])]));
  { metadata: values.only(made.metadata, ['labels']), spec: made.spec };

// Whose credentials mount a bucket depends on whether the job has an account.
local bucket(job, own) =
  local csi = ofKind('PersistentVolume', job + tf.storage.bucket('any', '/any', 's3://any')).spec.csi;
  { spec: { csi: values.only(csi, ['volumeAttributes']) } };

// A TensorBoard that is not tied to a disk now has its logs on a claim that any node can mount.
local tensorboard(job, own) =
  local template = own.template;
  local flag = '--logdir=', command = values.get(template.spec.containers[0], 'command', []);
  local logDir = ([each[std.length(flag):] for each in command if std.startsWith(each, flag)] + [''])[0];
  local claims = std.prune([values.dig(each, ['persistentVolumeClaim', 'claimName']) for each in values.get(template.spec, 'volumes', [])]);
  local shared = {
    [name]: { kind: 'PersistentVolumeClaim', metadata: { name: name }, spec: { accessModes: ['ReadWriteMany'] } }
    for name in std.set(claims)
    if values.dig(template.spec, ['affinity', 'podAffinity']) == null
  };
  local deployment = ofKind('Deployment', job { companions:: shared } + tf.tensorboard(logDir));
  { metadata: values.only(deployment.metadata, ['annotations']), spec: deployment.spec };

local makers = { Job: step, Deployment: tensorboard, PersistentVolume: bucket };

function(input)
  local job = tf.apply(input.job + tf.metadata(input.metadata), input.spec);
  local dependants(job) = [makers[each.kind](job, each.spec) for each in input.dependants];
  { objects: tf.objects(job), before: dependants(input.job), after: dependants(job) }
