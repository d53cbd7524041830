// Training jobs from mixins:
//
//   local tf = import 'tfgen.libsonnet';
//   tf.list(tf.new('mnist', 'mnist:1.4', { worker: 2 }) + tf.gpu(1) + tf.run.timeout('6h'))
//
// Each mixin works on a job of any kind in tables/kinds.json, and applying it twice changes nothing.
// The file that defines a function describes its arguments.
local container = import 'mixins/container.libsonnet';
local naming = import 'mixins/naming.libsonnet';
local roles = import 'mixins/roles.libsonnet';
local storage = import 'mixins/storage.libsonnet';
local tfjob = import 'tfjob.libsonnet';
local pods = import 'util/pods.libsonnet';

{
  new:: tfjob.new,
  objects:: tfjob.objects,
  list:: tfjob.list,
  jobSet:: (import 'apis/jobset.libsonnet').objects,
  trainJob:: (import 'apis/trainjob.libsonnet').objects,
  fromObjects:: tfjob.fromObjects,
  fromJobFile:: (import 'spec.libsonnet').fromJobFile,
  apply:: (import 'patch.libsonnet').apply,

  metadata:: naming.metadata,
  labels:: naming.labels,
  hashedName:: naming.hashedName,
  replicas:: roles.replicas,
  restartPolicy:: roles.restartPolicy,

  container:: container.container,
  args:: container.args,
  env:: container.env,
  resources:: container.resources,
  imagePullSecrets:: container.imagePullSecrets,
  // Merges any pod template fragment by Kubernetes' merge keys.
  podTemplate(fragment, roles=null):: pods.patchAsWritten(roles, fragment),

  gpu:: (import 'mixins/gpu.libsonnet').gpu,
  tpu:: import 'mixins/tpu.libsonnet',
  storage:: {
    shared:: storage.shared,
    singleNode:: storage.singleNode,
    perReplica:: storage.perReplica,
    claim:: storage.claim,
    bucket:: (import 'mixins/bucket.libsonnet').bucket,
    volume:: storage.volume,
    remove:: storage.remove,
  },
  serviceAccount:: import 'mixins/service-account.libsonnet',
  scheduling:: import 'mixins/scheduling.libsonnet',
  restricted:: (import 'mixins/security.libsonnet').restricted,
  run:: import 'mixins/run.libsonnet',
  code:: (import 'mixins/code.libsonnet').code,
  tensorboard:: (import 'mixins/tensorboard.libsonnet').tensorboard,
  outputs:: (import 'mixins/outputs.libsonnet').outputs,
  prepare:: (import 'mixins/prepare.libsonnet').prepare,
  after:: (import 'mixins/prepare.libsonnet').after,
}
