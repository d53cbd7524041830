local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

local pointed(trainer) = merge(trainer, {
  env: [{ name: 'TFGEN_OUTPUTS', value: values.get(trainer, 'terminationMessagePath', '/dev/termination-log') }],
});

{
  // Names the results that the deciding pod writes, as one JSON object, to $TFGEN_OUTPUTS. That
  // file is its termination message, so no shared disk is needed, and it holds 4,096 bytes.
  outputs(names)::
    pods.patchJob('metadata', { annotations: { 'tfgen.dev/outputs': std.join(',', names) } })
    + pods.editTrainer(null, pointed),

  // For a job whose `terminationMessagePath` may have changed since.
  follow:: pods.editWithJob(null, function(template, job)
    if values.dig(job.metadata, ['annotations', 'tfgen.dev/outputs']) == null then template
    else pods.withTrainer(template, pointed)),
}
