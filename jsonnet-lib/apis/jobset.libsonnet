// A finished TFJob, PyTorchJob or JAXJob as a JobSet, with one Indexed Job for each role.
local merge = import '../util/merge.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local podTemplate = import 'pod.libsonnet';

local unlimited = 2147483647;
local multiKueue = 'kueue.x-k8s.io/multikueue';

// JobSet needs no Master, so one that is just another worker goes back among them.
local specsOf(job) =
  local specs = pods.specs(job.spec);
  if pods.masterIsWorker(job) && std.objectFields(specs) == ['Master', 'Worker'] && specs.Master { replicas: 1 } == specs.Worker { replicas: 1 }
  then { Worker: specs.Worker { replicas: pods.totalReplicas(specs) } }
  else specs;

local rolesOf(job) =
  local specs = specsOf(job);
  local roles = [{
    name: std.asciiLower(key),
    count: pods.replicas(specs[key]),
    spec: specs[key],
    // Beside a Master a worker's rank is its index plus one, and a pod cannot add. JobSet does
    // number its Jobs across roles.
    hasJobForEachPod: job.kind == 'PyTorchJob' && std.length(specs) > 1,
  } for key in std.objectFields(specs)];
  std.sort([role for role in roles if role.count > 0], function(role) role.name);

local decidingRole(roles) =
  local names = [role.name for role in roles];
  local found = [name for name in ['chief', 'master', 'worker'] if std.member(names, name)];
  assert found != [] : 'a job needs a chief, a master or a worker to decide its success';
  found[0];

local restarts(restartPolicy, limit, trainer) =
  if !std.member(['OnFailure', 'Always', 'ExitCode'], restartPolicy) then { backoffLimit: 0 }
  else {
    // A Job fails when restarts in place reach its limit, as under the operator, but when
    // replaced pods pass it.
    backoffLimit: if limit == null then unlimited else if restartPolicy == 'ExitCode' && limit > 1 then limit - 1 else limit,
    // Two pods must never answer to one host name.
    podReplacementPolicy: 'Failed',
    [if restartPolicy == 'ExitCode' then 'podFailurePolicy']: { rules: [{
      action: 'FailJob',
      onExitCodes: { containerName: trainer, operator: 'In', values: std.range(1, 127) },
    }] },
  };

local replicatedJob(job, role, roles) =
  local policy = values.get(job.spec, 'runPolicy', {});
  local kind = pods.kindOf(job.spec), written = values.get(role.spec, 'restartPolicy', '');
  local restartPolicy = if written == '' then kind.defaultRestartPolicy else written;
  local podCount = if role.hasJobForEachPod then 1 else role.count;
  local endsWithWorker0 =
    kind.name == 'TFJob' && role.name == 'worker' && decidingRole(roles) == 'worker' && role.count > 1
    && values.get(job.spec, 'successPolicy') != 'AllWorkers';
  {
    name: role.name,
    replicas: role.count / podCount,
    template: {
      spec: restarts(restartPolicy, values.get(policy, 'backoffLimit'), kind.container) + values.compact({
        completionMode: 'Indexed',
        completions: podCount,
        parallelism: podCount,
        activeDeadlineSeconds: values.get(policy, 'activeDeadlineSeconds'),
        successPolicy: if endsWithWorker0 then { rules: [{ succeededIndexes: '0' }] },
        template: podTemplate(job, role, roles) + {
          spec+: { restartPolicy: if std.member(['OnFailure', 'Always'], restartPolicy) then 'OnFailure' else 'Never' },
        },
      }),
    },
  };

{
  // The job's own metadata, less what a server wrote, and with the role that holds the outputs.
  metadata(job)::
    local kept = ['name', 'generateName', 'namespace', 'labels', 'annotations', 'ownerReferences', 'finalizers'];
    merge(values.only(values.compact(job.metadata), kept), { annotations: {
      'kubectl.kubernetes.io/last-applied-configuration': null,
      'tfgen.dev/deciding-role': decidingRole(rolesOf(job)),
    } }),

  // The fields by which a queue holds a job back. A JobSet and a TrainJob spell them alike.
  admission(job):: values.compact({
    suspend: if values.dig(job.spec, ['runPolicy', 'suspend'], false) then true,
    managedBy: if values.dig(job.spec, ['runPolicy', 'managedBy']) == multiKueue then multiKueue,
  }),

  // What runs. `podFragment` is merged into each pod template.
  spec(job, podFragment={})::
    local roles = rolesOf(job);
    {
      network: { enableDNSHostnames: true, publishNotReadyAddresses: true },
      // By default a JobSet waits for every role, and parameter servers never end.
      successPolicy: { operator: 'All', targetReplicatedJobs: [decidingRole(roles)] },
      replicatedJobs: [
        replicatedJob(job, role, roles) + { template+: { spec+: { template: merge(super.template, podFragment) } } }
        for role in roles
      ],
    },

  // The objects that take the job's place.
  objects(finishedJob)::
    local job = values.once(finishedJob);
    local queue = values.dig(job.spec, ['runPolicy', 'schedulingPolicy', 'queue']);
    [{
      apiVersion: 'jobset.x-k8s.io/v1alpha2',
      kind: 'JobSet',
      metadata: $.metadata(job),
      spec: $.admission(job) + $.spec(job, if queue == null then {} else nodes.inVolcanoQueue(queue))
            + values.compact({ ttlSecondsAfterFinished: values.dig(job.spec, ['runPolicy', 'ttlSecondsAfterFinished']) }),
    }],
}
