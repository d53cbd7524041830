local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

{
  // Names the results that the deciding pod writes, as one JSON object, to $TFGEN_OUTPUTS. That
  // file is its termination message, so no shared disk is needed, and it holds 4,096 bytes.
  outputs(names)::
    pods.patchJob('metadata', { annotations: { 'tfgen.dev/outputs': std.join(',', names) } })
    + pods.editTrainer(null, function(trainer) merge(trainer, {
      env: [{ name: 'TFGEN_OUTPUTS', value: values.get(trainer, 'terminationMessagePath', '/dev/termination-log') }],
    })),
}
