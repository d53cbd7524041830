// Keeps the pods that share a ReadWriteOnce disk on one node.
//
// The first pod to be scheduled picks the node. So the role that needs the most accelerators
// leads, and the others follow: they stay Pending until a leader has a node, and tolerate its
// taints. Mixins that change placement end with `settle`, so their order does not matter.
local devices = import '../util/devices.libsonnet';
local merge = import '../util/merge.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

local label = 'tfgen.dev/single-node';
local required = 'requiredDuringSchedulingIgnoredDuringExecution';

local isMember(spec) = values.dig(spec.template, ['metadata', 'labels', label]) != null;

local anyMember = { matchExpressions: [{ key: label, operator: 'Exists' }] };
local aLeader = { matchLabels: { [label]: 'leader' } };
local term(selector) = {
  labelSelector: selector,
  matchLabelKeys: [pods.operatorLabel('job-name')],
  topologyKey: 'kubernetes.io/hostname',
};

local placed(template, part, selector) =
  local own = values.dig(template.spec, ['affinity', 'podAffinity', required], []);
  // With a TensorBoard, the pods join all that hold the disk.
  local disk = values.only(values.dig(template, ['metadata', 'labels'], {}), ['tfgen.dev/disk']);
  local withDisk = { labelSelector: { matchLabels: disk }, topologyKey: 'kubernetes.io/hostname' };
  local others = [each for each in own if !std.member([term(anyMember), term(aLeader), withDisk], each)];
  merge(template, { metadata: { labels: { [label]: part } }, spec: { affinity: { podAffinity: {} } } })
  + { spec+: { affinity+: { podAffinity+: { [required]: others + [if selector == anyMember && disk != {} then withDisk else term(selector)] } } } };

local following(template, leader) =
  // Without this, a CUDA image that asked for no GPU can take the memory of them all.
  local hidden = if devices.count(template) == 0 then { env: [{ name: 'NVIDIA_VISIBLE_DEVICES', value: 'void' }] } else {};
  pods.merged(template, nodes.choice(leader.spec), hidden);

{
  isMember:: isMember,

  isFollower(template):: values.dig(template, ['metadata', 'labels', label]) == 'follower',

  // The pod template, no longer kept with the others.
  left(template)::
    local marks = [label, 'tfgen.dev/disk'];
    local isOwn(each) = each == term(anyMember) || values.only(values.dig(each, ['labelSelector', 'matchLabels'], {}), marks) != {};
    local others = [each for each in values.dig(template.spec, ['affinity', 'podAffinity', required], []) if !isOwn(each)];
    local metadata = values.filled(template.metadata { labels: values.without(super.labels, marks) });
    nodes.release(template { metadata: metadata, spec+: { affinity+: { podAffinity+: { [required]: others } } } }, [], []),

  join(roles):: pods.patch(roles, { metadata: { labels: { [label]: 'leader' } } }) + $.settle,

  settle:: pods.editSpec(function(old, job)
    local specs = pods.specs(old);
    local members = [key for key in std.objectFields(specs) if isMember(specs[key])];
    local need(key) = devices.count(specs[key].template) * pods.replicas(specs[key]);
    local leader = std.sort(members, need)[std.length(members) - 1];
    // A gang scheduler places all pods at once, and cannot wait for a leader.
    local isGang = values.dig(old, ['runPolicy', 'schedulingPolicy']) != null;
    local settled(key) =
      local template = specs[key].template;
      if pods.roleOf(key, job) == pods.roleOf(leader, job) || need(leader) == 0 then placed(template, 'leader', anyMember)
      else placed(following(template, specs[leader].template), 'follower', if isGang then anyMember else aLeader);
    if members == [] then old
    else pods.withSpecs(old, specs + { [key]: specs[key] { template: settled(key) } for key in members })),
}
