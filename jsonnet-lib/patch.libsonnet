// Applies a spec to a job that may have features already. Mixins only add, so this first takes
// out what the spec replaces. The result is what a job file with both settings would give.
local gpu = import 'mixins/gpu.libsonnet';
local roleMixins = import 'mixins/roles.libsonnet';
local scheduling = import 'mixins/scheduling.libsonnet';
local security = import 'mixins/security.libsonnet';
local singleNode = import 'mixins/single-node.libsonnet';
local storage = import 'mixins/storage.libsonnet';
local specs = import 'spec.libsonnet';
local platforms = import 'tables/platforms.libsonnet';
local devices = import 'util/devices.libsonnet';
local merge = import 'util/merge.libsonnet';
local nodes = import 'util/nodes.libsonnet';
local order = import 'util/order.libsonnet';
local pods = import 'util/pods.libsonnet';
local script = import 'util/script.libsonnet';
local values = import 'util/values.libsonnet';

local keysOf(tolerations) = [each.key for each in tolerations];
local demandsAll(template, labels) = values.every([nodes.demanded(template, key) == labels[key] for key in std.objectFields(labels)]);

// A role's own value of a field, else the job's.
local given(spec, role, path) = values.dig(spec, ['roles', role] + path, values.dig(spec, path));

// The `gpu.type` that gives the template's choice of nodes on this platform, or null.
local gpuType(template, platform) =
  local keys = [key for type in ['any', 'nvidia', 'Standard_any', 'any.large'] for key in std.objectFields(platform.gpuLabels(type))];
  local types = std.prune([nodes.demanded(template, key) for key in keys]);
  ([type for type in types if demandsAll(template, platform.gpuLabels(type))] + [null])[0];

// The `gpu` field that gives the template's GPUs on this platform, or null.
local gpuOf(template, platform) =
  local resources = devices.gpusIn(template, 'limits');
  local partition = nodes.demanded(template, 'cloud.google.com/gke-gpu-partition-size');
  local parts = ['nvidia.com/gpu.shared'] + if partition == null then [] else ['nvidia.com/mig-' + partition];
  local offered = [each for each in parts if platform.gpuOffer(each) != null && demandsAll(template, platform.gpuOffer(each).labels)];
  local shm = [each for each in values.get(template.spec, 'volumes', []) if each.name == devices.shmVolume];
  if resources != [] && devices.count(template) > 0 then values.compact({
    count: devices.count(template),
    type: gpuType(template, platform),
    resource: (offered + resources)[0],
    shm: if shm == [] then false else values.dig(shm[0], ['emptyDir', 'sizeLimit'], true),
  });

local withoutType(template, platform) =
  local type = gpuType(template, platform);
  if type == null then template else nodes.release(template, std.objectFields(platform.gpuLabels(type)), []);

local withoutResource(template, platform) =
  local old = gpuOf(template, platform), offer = platform.gpuOffer(old.resource);
  if old == null then template
  else nodes.release(template, if offer == null then [] else std.objectFields(offer.labels), [devices.taintOf(old.resource)]);

local withoutSpot(template, platform) =
  local annotations = values.dig(template, ['metadata', 'annotations'], {});
  local restored = if values.only(annotations, std.objectFields(nodes.stayPut)) == {} then {} else values.only(nodes.stayPut, std.objectFields(platform.spotAnnotations));
  local released = nodes.release(template, std.objectFields(platform.spotLabels), keysOf(platform.spotTolerations));
  if !demandsAll(template, platform.spotLabels) then template
  else if restored == {} then released
  else merge(released, { metadata: { annotations: restored } });

// On a single-node disk, a pod without GPUs has copied its choice of nodes from one with GPUs.
local unfollowed(platform) = pods.edit(null, function(template)
  if !singleNode.isFollower(template) || devices.count(template) > 0 then template
  else pods.merged(
    devices.withoutGpuNodes(withoutType(template, platform)), {}, { env: [{ name: 'NVIDIA_VISIBLE_DEVICES', '$patch': 'delete' }] }
  ));

// The same GPUs and spot nodes, in another platform's labels and taints.
local moved(job, from, to) =
  local roles = pods.specs(job.spec);
  local released(template) =
    local bare = withoutResource(withoutType(template, from), from);
    withoutSpot(if gpuOf(template, from) == null then template else nodes.release(bare, [], keysOf(from.gpuTolerations)), from);
  local placed(key) =
    local old = gpuOf(roles[key].template, from), role = [pods.roleOf(key, job)];
    [
      if old != null then gpu.gpu(old.count, values.get(old, 'type'), old.resource, old.shm, role),
      if demandsAll(roles[key].template, from.spotLabels) then scheduling.spot(role),
    ];
  values.all([pods.edit(null, released), scheduling.platform(to)] + std.flatMap(placed, std.objectFields(roles)));

local withoutReplacedNodes(spec, platform) = pods.editRoles(null, function(replica, role, job)
  local own = values.dig(spec, ['roles', role], {});
  local inherited = if std.member(roleMixins.training, role) then values.only(spec, ['gpu']) else {};
  local changes = [scope.gpu for scope in [inherited, own] if std.isObject(scope) && std.objectHas(scope, 'gpu')];
  local sets(field) = values.some([
    each == null || each == 0 || values.get(each, 'count') == 0 || (std.isObject(each) && std.objectHas(each, field))
    for each in changes
  ]);
  local edits = [
    [sets('type'), withoutType],
    [values.some([values.get(each, 'resource') != null for each in changes]), withoutResource],
    [given(spec, role, ['scheduling', 'spot']) == false, withoutSpot],
  ];
  replica { template: std.foldl(function(template, edit) if edit[0] then edit[1](template, platform) else template, edits, replica.template) });

// A role that keeps no claim which may be the single-node disk is free to go anywhere.
local leavingDisk(spec) = pods.editRoles(null, function(replica, role, job)
  local changed = values.get(spec, 'storage', {}) + values.dig(spec, ['roles', role, 'storage'], {});
  local claims = [each.name for each in values.get(replica.template.spec, 'volumes', []) if 'persistentVolumeClaim' in each];
  local mayStay = values.some([!(name in changed) || values.get(changed[name], 'mode') == 'single-node' for name in claims]);
  if mayStay || !singleNode.isMember(replica) then replica else replica { template: singleNode.left(replica.template) });

local withoutInstaller(trainer) =
  local length = std.length(script.installation(trainer));
  if length == 0 then trainer else trainer { command: trainer.command[length:] };

local withoutCode =
  values.all([storage.remove(name) for name in [script.codeVolume, 'tfgen-runtime', 'tfgen-packages', 'tfgen-git-secret']])
  + pods.patch(null, { spec: { initContainers: [{ name: 'tfgen-clone', '$patch': 'delete' }] } })
  + pods.editTrainer(null, function(trainer)
    local paths = [each for each in values.get(trainer, 'env', []) if each.name == 'PYTHONPATH' && 'value' in each];
    local others = [each for each in std.split(paths[0].value, ':') if !std.startsWith(each, script.codeFolder)];
    local path = if others == [] then { '$patch': 'delete' } else { value: std.join(':', others) };
    merge(withoutInstaller(trainer), if paths == [] then {} else { env: [{ name: 'PYTHONPATH' } + path] }));

// A new command still comes after the installation of the job's requirements.
local reinstalling(job) = pods.editRoles(null, function(replica, role, _)
  local roles = pods.specs(job.spec);
  local old = [roles[key] for key in std.objectFields(roles) if pods.roleOf(key, job) == role] + [roleMixins.typical(roles)];
  local installation = script.installation(pods.trainer(old[0].template));
  local installing(trainer) = trainer { command: installation + values.get(withoutInstaller(trainer), 'command', []) };
  if installation == [] then replica else replica { template: pods.withTrainer(replica.template, installing) });

local stillRestricted = pods.dependingOn(function(spec, job)
  local roles = pods.specs(spec);
  local isRestricted(key) = values.dig(roles[key].template, ['metadata', 'annotations', 'tfgen.dev/security']) == 'restricted';
  security.restricted(roles=[pods.roleOf(key, job) for key in std.objectFields(roles) if isRestricted(key)]));

local withoutAnnotations(keys) = { metadata: values.filled(merge(super.metadata, { annotations: { [key]: null for key in keys } })) };

local withoutGang = pods.editSpec(function(old, job)
  local policy = values.dig(old, ['runPolicy', 'schedulingPolicy'], {});
  local kept = if 'queue' in policy then values.only(policy, ['queue', 'priorityClass']);
  if policy == {} then old else old { runPolicy: values.compact(old.runPolicy { schedulingPolicy: kept }) });

// Only a gang needs a request beside each limit.
local withoutGpuRequests = pods.dependingOn(function(spec, job)
  if values.dig(spec, ['runPolicy', 'schedulingPolicy']) == null then pods.edit(null, function(template)
    local requests = values.without(values.dig(pods.trainer(template), ['resources', 'requests'], {}), devices.gpusIn(template, 'limits'));
    if devices.gpusIn(template, 'requests') == [] then template
    else pods.withTrainer(template, function(trainer) trainer { resources: values.filled(super.resources { requests: requests }) })));

{
  gpuOf(template, job):: gpuOf(template, platforms[nodes.platformOf(job)]),

  apply(job, spec)::
    local from = nodes.platformOf(job), to = values.get(spec, 'platform', from);
    local scopes = [spec] + std.filter(std.isObject, std.objectValues(values.get(spec, 'roles', {})));
    local sets(fields) = values.some([field in scope for scope in scopes for field in fields]);
    local movesPods = sets(['platform', 'gpu', 'scheduling', 'storage', 'replicas']);
    local hasCode = values.get(spec, 'code') != null;
    local cleared = values.all([
      if movesPods then unfollowed(platforms[from]),
      if to != from then moved(job, platforms[from], to) + unfollowed(platforms[to]),
      if movesPods then withoutReplacedNodes(spec, platforms[to]) + leavingDisk(spec),
      if values.dig(spec, ['scheduling', 'gang']) == false then withoutGang + withoutGpuRequests,
      if hasCode then withoutCode,
      if values.get(spec, 'outputs') == [] then
        withoutAnnotations(['tfgen.dev/outputs']) + pods.patchTrainer(null, { env: [{ name: 'TFGEN_OUTPUTS', '$patch': 'delete' }] }),
      if values.get(spec, 'prepare') == [] then withoutAnnotations(['tfgen.dev/prepare-steps']),
      if values.get(spec, 'after') == [] then withoutAnnotations(['tfgen.dev/after-steps']),
    ]);
    assert from in platforms && to in platforms : 'unknown platform ' + (if from in platforms then to else from);
    local applied = specs.apply(order.apply(specs.suitable(job, spec), cleared), spec);
    (if movesPods then order.apply(applied, singleNode.settle) else applied) + values.all([
      if sets(['command']) && !hasCode then reinstalling(job),
      if sets(['podTemplate']) || hasCode then stillRestricted,
    ]),
}
