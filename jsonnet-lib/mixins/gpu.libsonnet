local platforms = import '../tables/platforms.libsonnet';
local devices = import '../util/devices.libsonnet';
local merge = import '../util/merge.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local gangRequests = import 'gang-requests.libsonnet';
local roleMixins = import 'roles.libsonnet';
local singleNode = import 'single-node.libsonnet';

local shmVolume = devices.shmVolume;

// A request must equal its limit, so outside a gang the limit alone is written.
local withGpus(template, resource, count) = pods.withTrainer(devices.withoutGpuAmounts(template), function(trainer)
  local unhidden = [
    { name: each.name, '$patch': 'delete' }
    for each in values.get(trainer, 'env', [])
    if each == { name: 'NVIDIA_VISIBLE_DEVICES', value: 'void' }
  ];
  merge(trainer, { resources: { limits: { [resource]: count } }, env: unhidden }));

// NCCL and data loaders overflow the 64 MB that a container gets by default.
local withSharedMemory(template, shm) =
  local mounts = values.get(pods.trainer(template), 'volumeMounts', []);
  local staysAsItIs = values.some([each.mountPath == '/dev/shm' && (each.name != shmVolume || shm == null) for each in mounts]);
  local memory = { medium: 'Memory' } + if shm == null || std.isBoolean(shm) then {} else { sizeLimit: values.text(shm) };
  local deletion = if shm == false then { '$patch': 'delete' } else {};
  if staysAsItIs then template else pods.merged(
    template,
    { volumes: [{ name: shmVolume, emptyDir: memory } + deletion] },
    { volumeMounts: [{ name: shmVolume, mountPath: '/dev/shm' } + deletion] },
  );

{
  // Gives each pod GPUs, the toleration for GPU nodes and a memory-backed /dev/shm.
  //   count: GPUs in each pod; 0 takes them away. By default as many as the pod has, else 1.
  //   type: the value of the platform's node label, such as 'nvidia-l4' on GKE.
  //   resource: such as 'amd.com/gpu' or 'nvidia.com/mig-1g.5gb'. By default the GPU resource
  //     that the pod already has, else 'nvidia.com/gpu'.
  //   shm: a size for /dev/shm, true for no limit but the pod's memory, false for no volume.
  //     By default the volume that the pod has, else true.
  //   roles: by default chief, master and workers.
  gpu(count=null, type=null, resource=null, shm=null, roles=null)::
    assert count == null || (std.isNumber(count) && count >= 0 && count == std.floor(count)) : 'count must be a whole number';
    local edit(template, job) =
      local platform = platforms[nodes.platformOf(job)];
      local present = (devices.gpusIn(template, 'limits') + ['nvidia.com/gpu'])[0];
      local wanted = if resource != null then resource else present;
      local offer = platform.gpuOffer(wanted);
      local name = if offer == null then wanted else offer.resource;
      local amount =
        if count != null then count
        else std.max(1, std.parseInt(values.text(values.dig(pods.trainer(template), ['resources', 'limits', present], 1))));
      local tolerations = [nodes.tolerate(devices.taintOf(name))] + platform.gpuTolerations;
      local selector = if offer == null then {} else { nodeSelector: offer.labels };
      local tolerant = merge(withGpus(template, name, amount), { spec: { tolerations: tolerations } + selector });
      local placed = if type == null then tolerant else nodes.requireAny(tolerant, platform.gpuLabels(type));
      if count == 0 then devices.withoutGpus(template) else withSharedMemory(placed, shm);
    pods.editWithJob(if roles == null then roleMixins.training else roles, edit) + singleNode.settle + gangRequests,
}
