// A finished job as a Kubeflow Trainer v2 TrainJob, and a TrainingRuntime that holds its JobSet.
//
// No role is marked as Trainer's `trainer` step. That would need the container to be named `node`,
// and would let `numNodes` change a count that the pods' variables have fixed.
//
// The TTL is left out: Trainer 2.3 would make the deleted JobSet again, and train once more.
local gangRequests = import '../mixins/gang-requests.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local waves = import '../util/waves.libsonnet';
local jobset = import 'jobset.libsonnet';

local apiVersion = 'trainer.kubeflow.org/v1alpha1';

local runtimeMetadata(metadata) =
  local labels = values.get(metadata, 'labels', {});
  local shared = values.without(labels, [key for key in std.objectFields(labels) if std.startsWith(key, 'kueue.')]);
  values.only(metadata, ['namespace', 'ownerReferences']) + {
    name: if 'name' in metadata then metadata.name else std.rstripChars(metadata.generateName, '-'),
    [if shared != {} then 'labels']: shared,
    // Trainer refuses a TrainJob whose runtime is not there yet.
    annotations: waves.annotation(waves.of(metadata) - 1),
  };

{
  // The objects that take the job's place.
  objects(finishedJob)::
    local job = values.once(finishedJob + gangRequests);
    local metadata = jobset.metadata(job);
    local gang = values.dig(job.spec, ['runPolicy', 'schedulingPolicy']);
    local queue = values.get(gang, 'queue');
    local schedulers = [values.get(role.template.spec, 'schedulerName') for role in std.objectValues(pods.specs(job.spec))];
    local isVolcano = queue != null || std.member(schedulers, 'volcano');
    local runtime = {
      apiVersion: apiVersion,
      kind: 'TrainingRuntime',
      metadata: runtimeMetadata(metadata),
      spec: {
        [if gang != null then 'podGroupPolicy']:
          if isVolcano then { volcano: {} }
          else { coscheduling: values.only(values.compact(gang), ['scheduleTimeoutSeconds']) },
        template: {
          [if queue != null then 'metadata']: { annotations: { [nodes.volcanoQueueAnnotation]: queue } },
          spec: jobset.spec(job, if queue == null then {} else { spec: { schedulerName: 'volcano' } }),
        },
      },
    };
    [runtime, {
      apiVersion: apiVersion,
      kind: 'TrainJob',
      metadata: metadata,
      spec: jobset.admission(job) + values.compact({
        runtimeRef: { apiGroup: 'trainer.kubeflow.org', kind: runtime.kind, name: runtime.metadata.name },
        activeDeadlineSeconds: values.dig(job.spec, ['runPolicy', 'activeDeadlineSeconds']),
      }),
    }],
}
