// What a pod template has for its accelerators, and the same template without them.
local platforms = import '../tables/platforms.libsonnet';
local nodes = import 'nodes.libsonnet';
local pods = import 'pods.libsonnet';
local values = import 'values.libsonnet';

// Vendors also name network cards and shares of a GPU's memory under their domains.
local gpuNames = ['nvidia.com/gpu', 'nvidia.com/gpu.shared', 'amd.com/gpu', 'habana.ai/gaudi', 'gpu.intel.com/i915', 'gpu.intel.com/xe'];
local gpuPrefixes = ['nvidia.com/mig-', 'aws.amazon.com/neuron'];
local gpuLabels = [
  label
  for platform in std.objectValues(platforms)
  for type in ['nvidia', 'any']
  for label in std.objectFields(platform.gpuLabels(type))
] + [std.objectFields(platforms.gke.gpuOffer(part).labels)[0] for part in ['nvidia.com/mig-any', 'nvidia.com/gpu.shared']];
local platformTaints = [each.key for platform in std.objectValues(platforms) for each in platform.gpuTolerations];

local amounts(template, part) = values.dig(pods.trainer(template), ['resources', part], {});

local withoutResources(template, names) = pods.withTrainer(template, function(trainer)
  values.without(trainer, ['resources']) + values.filled({
    resources: values.filled(values.get(trainer, 'resources', {}) + {
      [part]: values.without(amounts(template, part), names)
      for part in ['limits', 'requests']
    }),
  }));

{
  shmVolume:: 'tfgen-shm',
  tpuResource:: 'google.com/tpu',
  // Marks the pods that share a slice of several hosts.
  sliceLabel:: 'tfgen.dev/tpu-slice',

  isGpu(resource)::
    std.member(gpuNames, resource) || values.some([std.startsWith(resource, prefix) for prefix in gpuPrefixes]),

  // MIG and time-sliced GPUs are on nodes with the plain GPU taint.
  taintOf(resource):: if std.startsWith(resource, 'nvidia.com/') then 'nvidia.com/gpu' else resource,

  gpusIn(template, part):: std.filter($.isGpu, std.objectFields(amounts(template, part))),

  // How many the trainer has. An unknown device is one if its nodes carry a taint of its name.
  count(template)::
    local limits = amounts(template, 'limits');
    local tolerated = [values.get(each, 'key') for each in values.get(template.spec, 'tolerations', [])];
    values.sum([
      std.parseInt(values.text(limits[name]))
      for name in std.objectFields(limits)
      if $.isGpu(name) || (std.member(name, '/') && std.member(tolerated, name))
      if std.stripChars(values.text(limits[name]), '0123456789') == ''
    ]),

  withoutGpuAmounts(template)::
    local names = $.gpusIn(template, 'limits') + $.gpusIn(template, 'requests');
    if names == [] then template else withoutResources(template, names),

  withoutGpuNodes(template):: nodes.release(template, gpuLabels, gpuNames + platformTaints),

  withoutGpus(template)::
    local names = $.gpusIn(template, 'limits');
    local unmounted = pods.merged(
      $.withoutGpuAmounts(template),
      { volumes: [{ name: $.shmVolume, '$patch': 'delete' }] },
      { volumeMounts: [
        { mountPath: each.mountPath, '$patch': 'delete' }
        for each in values.get(pods.trainer(template), 'volumeMounts', [])
        if each.name == $.shmVolume
      ] },
    );
    if names == [] then unmounted else nodes.release(unmounted, gpuLabels, std.map($.taintOf, names) + platformTaints),

  withoutSlice(template)::
    local isForSlice(name) = std.startsWith(name, 'TPU_') || std.member(name, 'PLUGGABLE_DEVICE') || std.member(['TFGEN_JOB_NAME', 'PJRT_DEVICE'], name);
    local labels = ['cloud.google.com/gke-' + each for each in ['tpu-accelerator', 'tpu-topology', 'nodepool']];
    local unset = [{ name: each.name, '$patch': 'delete' } for each in values.get(pods.trainer(template), 'env', []) if isForSlice(each.name)];
    local metadata = values.get(template, 'metadata', {});
    local unlabelled = template { metadata: values.filled(metadata { labels: values.without(values.get(metadata, 'labels', {}), [$.sliceLabel]) }) };
    if !std.objectHas(amounts(template, 'limits'), $.tpuResource) then template
    else nodes.release(pods.merged(withoutResources(unlabelled, [$.tpuResource]), {}, { env: unset }), labels, [$.tpuResource]),
}
