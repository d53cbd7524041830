local kinds = import '../tables/kinds.json';
local devices = import '../util/devices.libsonnet';
local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local singleNode = import 'single-node.libsonnet';

local lowered(counts) = { [std.asciiLower(role)]: counts[role] for role in std.objectFields(counts) };

{
  // The roles of all kinds.
  names:: std.set([std.asciiLower(role) for kind in std.objectValues(kinds) for role in kind.roles]),

  // The roles that compute gradients, and so get accelerators.
  training:: ['chief', 'master', 'worker'],

  // The role's key in the replica specs of a kind, which is a row of tables/kinds.json.
  key(role, kind)::
    local found = [key for key in kind.roles if std.asciiLower(key) == std.asciiLower(role)];
    assert found != [] : 'unknown role %s for this kind of job; fix: Use %s.' % [role, std.asciiLower(std.join(', ', kind.roles))];
    found[0],

  // The replica spec that stands for the whole job: the workers', else the first there is.
  typical(specs)::
    local workers = [key for key in std.objectFields(specs) if std.asciiLower(key) == 'worker'];
    specs[(workers + std.objectFields(specs))[0]],

  // The counts that make a Master of one of the workers.
  withMaster(workers):: { master: std.min(1, workers), worker: std.max(0, workers - 1) },

  // Sets replica counts.
  //   counts: by role name. 0 removes a role, and a new role starts as a copy of the workers,
  //     less the accelerators that it would not get by default. Where the Master is one of the
  //     workers, a count for `master` makes it a role of its own.
  replicas(counts)::
    local given = lowered(counts), hasMaster = std.objectHas(given, 'master');
    local resized = pods.editSpec(function(old, job)
      local specs = pods.specs(old), masterIsWorker = pods.masterIsWorker(job);
      local workers = { worker: pods.totalReplicas(specs) } + given;
      local wanted = if !masterIsWorker then given else if hasMaster then workers else given + $.withMaster(workers.worker);
      local present = { [std.asciiLower(key)]: key for key in std.objectFields(specs) };
      local keyOf(role) = if std.objectHas(present, role) then present[role] else $.key(role, pods.kindOf(old));
      local copy(role) =
        local typical = $.typical(specs), template = devices.withoutSlice(typical.template);
        if masterIsWorker then typical
        else typical { template: if std.member($.training, role) then template else devices.withoutGpus(template) };
      local changed = {
        [keyOf(role)]: values.get(specs, keyOf(role), copy(role)) { replicas: wanted[role] }
        for role in std.objectFields(wanted)
        if wanted[role] > 0
      };
      local new = values.without(specs + changed, [present[role] for role in std.objectFields(present) if values.get(wanted, role) == 0]);
      // A gang of all the pods stays one.
      local isWholeGang = values.dig(old, ['runPolicy', 'schedulingPolicy', 'minAvailable']) == pods.totalReplicas(specs);
      local gang = { runPolicy+: { schedulingPolicy+: { minAvailable: pods.totalReplicas(new) } } };
      if isWholeGang then pods.withSpecs(old, new) + gang else pods.withSpecs(old, new));
    local unmarked = {
      metadata:
        local old = super.metadata, new = merge(old, { annotations: { [pods.masterIsWorkerAnnotation]: null } });
        if pods.masterIsWorker({ metadata: old }) then values.filled(new) else old,
    };
    (if hasMaster then resized + unmarked else resized) + singleNode.settle,

  // Sets the policy on the role, since the operator overwrites the pod's.
  //   policy: 'Never', 'OnFailure', 'ExitCode' or 'Always'.
  restartPolicy(policy, roles=null):: pods.editRoles(roles, function(spec, role, job) spec { restartPolicy: policy }),
}
