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
  local others = [each for each in own if each != term(anyMember) && each != term(aLeader)];
  // TensorBoard has widened this term to all that hold the disk.
  local isWidened = selector == anyMember && values.dig(template, ['metadata', 'labels', 'tfgen.dev/disk']) != null;
  merge(template, { metadata: { labels: { [label]: part } }, spec: { affinity: { podAffinity: {} } } })
  + { spec+: { affinity+: { podAffinity+: { [required]: others + if isWidened then [] else [term(selector)] } } } };

local following(template, leader) =
  // Without this, a CUDA image that asked for no GPU can take the memory of them all.
  local hidden = if devices.count(template) == 0 then { env: [{ name: 'NVIDIA_VISIBLE_DEVICES', value: 'void' }] } else {};
  pods.merged(template, nodes.choice(leader.spec), hidden);

{
  isMember:: isMember,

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
      if key == leader || need(leader) == 0 then placed(template, 'leader', anyMember)
      else placed(following(template, specs[leader].template), 'follower', if isGang then anyMember else aLeader);
    if members == [] then old
    else pods.withSpecs(old, specs + { [key]: specs[key] { template: settled(key) } for key in members })),
}
