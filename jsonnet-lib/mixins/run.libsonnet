// How the job runs and ends. A duration is seconds, or text such as '6h' or '1h30m'.
// Null removes a setting.
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local roleMixins = import 'roles.libsonnet';

local policy(fields) = pods.patchJob('spec', { runPolicy: fields });

// Sets a field of the spec that only one kind has.
local ownField(kind, setting, fields) = pods.dependingOn(function(spec, job)
  local actual = pods.kindOf(spec).name;
  assert actual == kind || values.compact(fields) == {} :
         'only a %s has `run.%s`, and this %s does not; fix: Remove it, or give the overlay a `target`.' % [kind, setting, actual];
  pods.patchJob('spec', fields));

{
  // The operator has no timer and notices its deadline only on some other event. The kubelet
  // enforces each pod's, which is such an event.
  timeout(duration)::
    local deadline = { activeDeadlineSeconds: values.seconds(duration) };
    policy(deadline) + pods.patch(null, { spec: deadline }),

  // Restarts failed containers up to `count` times, added up over all pods. With 0 the first
  // failure ends the job.
  retries(count)::
    assert count == null || std.isNumber(count) : 'count must be a number';
    local restarts = count != null && count > 0;
    // Controllers fail the job as soon as the restarts reach the limit.
    policy({ backoffLimit: if restarts then std.min(count + 1, 2147483647) })
    + roleMixins.restartPolicy(if restarts then 'OnFailure' else 'Never'),

  // Only the limit, for roles with restart policies of their own. With 0 any restart fails the job.
  backoffLimit(count):: policy({ backoffLimit: count }),

  // Which pods to delete when the job ends: 'Running', 'All' or 'None'.
  cleanPods(which):: policy({ cleanPodPolicy: which }),

  // Deletes the job this long after it ends.
  ttl(duration):: policy({ ttlSecondsAfterFinished: values.seconds(duration) }),

  // Without a chief: 'Worker0' succeeds when that pod does, 'AllWorkers' when they all have.
  successPolicy(name):: ownField('TFJob', 'successPolicy', { successPolicy: if name != 'Worker0' then name }),

  suspend(isSuspended=true):: policy({ suspend: isSuspended }),

  // Lets workers come and go while the job runs.
  dynamicWorkers(isEnabled=true):: ownField('TFJob', 'dynamicWorkers', { enableDynamicWorker: isEnabled }),

  // How many processes torchrun starts in each pod of a PyTorchJob: a number, 'auto', 'cpu' or 'gpu'.
  processes(count):: ownField('PyTorchJob', 'processes', { nprocPerNode: values.text(count) }),

  // The controller that runs the job, for MultiKueue.
  managedBy(controller):: policy({ managedBy: controller }),
}
