// Applies a spec to an existing job. `before` and `after` are what its dependants would
// be, were they generated from the job as it was and as it becomes.
local patch = import 'patch.libsonnet';
local values = import 'util/values.libsonnet';

local ofKind(kind, job) = [each for each in tf.objects(job) if each.kind == kind][0];

local step(job, own, original) =
  local gpu = patch.gpuOf(own.template, original);
  local made = ofKind('Job', job + tf.prepare([values.only(own.template.spec.containers[0], ['name']) + values.compact({ gpu: gpu })]));
  { metadata: values.only(made.metadata, ['labels']), spec: made.spec };

// Whose credentials mount a bucket depends on whether the job has an account.
local bucket(job, own, original) =
  local csi = ofKind('PersistentVolume', job + tf.storage.bucket('any', '/any', 's3://any')).spec.csi;
  { spec: { csi: values.only(csi, ['volumeAttributes']) } };

// A TensorBoard that is not tied to a disk now has its logs on a claim that any node can mount.
local tensorboard(job, own, original) =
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
  local labels = values.get(input.metadata, 'labels', {});
  local marked = input.job + tf.metadata(values.without(input.metadata, ['labels'])) + if labels == {} then {} else tf.labels(labels);
  local job = tf.apply(marked, input.spec);
  local dependants(job) = [makers[each.kind](job, each.spec, input.job) for each in input.dependants];
  { objects: tf.objects(job), before: dependants(input.job), after: dependants(job) }
