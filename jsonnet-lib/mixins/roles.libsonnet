local devices = import '../util/devices.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local singleNode = import 'single-node.libsonnet';

local keys = { chief: 'Chief', master: 'Master', worker: 'Worker', ps: 'PS', evaluator: 'Evaluator' };

{
  names:: std.objectFields(keys),

  // The roles that compute gradients, and so get accelerators.
  training:: ['chief', 'master', 'worker'],

  // The role's key in `tfReplicaSpecs`.
  key(role)::
    assert std.objectHas(keys, std.asciiLower(role)) : 'unknown role ' + role + ': use one of ' + std.join(', ', $.names);
    keys[std.asciiLower(role)],

  // The replica spec that stands for the whole job: the workers', else the first there is.
  typical(specs)::
    local workers = [key for key in std.objectFields(specs) if std.asciiLower(key) == 'worker'];
    specs[(workers + std.objectFields(specs))[0]],

  // Sets replica counts.
  //   counts: by role name. 0 removes a role, and a new role starts as a copy of the workers,
  //     less the accelerators that it would not get by default.
  replicas(counts):: pods.editSpec(function(old, job)
    local specs = old.tfReplicaSpecs;
    local present = { [std.asciiLower(key)]: key for key in std.objectFields(specs) };
    local keyOf(role) = values.get(present, std.asciiLower(role), $.key(role));
    local copy(role) =
      local typical = $.typical(specs), template = devices.withoutSlice(typical.template);
      typical { template: if std.member($.training, std.asciiLower(role)) then template else devices.withoutGpus(template) };
    local changed = {
      [keyOf(role)]: values.get(specs, keyOf(role), copy(role)) { replicas: counts[role] }
      for role in std.objectFields(counts)
    };
    local new = values.without(specs + changed, [keyOf(role) for role in std.objectFields(counts) if counts[role] == 0]);
    // A gang of all the pods stays one.
    local isWholeGang = values.dig(old, ['runPolicy', 'schedulingPolicy', 'minAvailable']) == pods.totalReplicas(specs);
    local gang = { runPolicy+: { schedulingPolicy+: { minAvailable: pods.totalReplicas(new) } } };
    old { tfReplicaSpecs: new } + if isWholeGang then gang else {}) + singleNode.settle,

  // Sets the policy on the role, since the operator overwrites the pod's.
  //   policy: 'Never', 'OnFailure', 'ExitCode' or 'Always'.
  restartPolicy(policy, roles=null):: pods.editRoles(roles, function(spec, role, job) spec { restartPolicy: policy }),
}
