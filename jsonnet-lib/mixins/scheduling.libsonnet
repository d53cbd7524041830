local platforms = import '../tables/platforms.libsonnet';
local merge = import '../util/merge.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local gangRequests = import 'gang-requests.libsonnet';
local singleNode = import 'single-node.libsonnet';

local policy(fields) = pods.patchJob('spec', { runPolicy: { schedulingPolicy: fields } });

{
  // Chooses the node labels and taints of the GPU and spot mixins that follow it.
  //   name: 'gke', 'eks', 'aks' or 'generic'.
  platform(name)::
    assert std.objectHas(platforms, name) : 'unknown platform ' + name;
    pods.patchJob('metadata', { annotations: { [nodes.platformAnnotation]: name } }),

  // Sets the pod's fields of these names. Selectors and tolerations add to those it has.
  placement(nodeSelector=null, tolerations=null, priorityClass=null, schedulerName=null, roles=null)::
    pods.patch(roles, { spec: values.compact({
      nodeSelector: if nodeSelector != null then values.texts(nodeSelector),
      tolerations: tolerations,
      priorityClassName: priorityClass,
      schedulerName: schedulerName,
    }) }) + singleNode.settle,

  // Runs only on spot nodes: the platform's or, with none set, any of the three clouds'.
  spot(roles=null):: pods.editWithJob(roles, function(template, job)
    local platform = platforms[nodes.platformOf(job)];
    local placed = nodes.requireAny(template, platform.spotLabels);
    local annotations = values.only(platform.spotAnnotations, std.objectFields(values.dig(template, ['metadata', 'annotations'], {})));
    merge(placed, values.filled({
      metadata: values.filled({ annotations: annotations }),
      spec: values.filled({ tolerations: platform.spotTolerations }),
    }))) + singleNode.settle,

  // Kueue reads the label on the job, not on its pods, and suspends the job itself.
  kueue(queue):: pods.patchJob('metadata', { labels: { 'kueue.x-k8s.io/queue-name': queue } }),

  // Needs an operator that runs with --gang-scheduler-name=volcano.
  volcano(queue, priorityClass=null)::
    policy(values.compact({ queue: queue, priorityClass: priorityClass }))
    + $.placement(schedulerName='volcano') + gangRequests,

  // Starts no pod until `minAvailable` can run; by default, all of them. Needs an operator that
  // runs with --gang-scheduler-name.
  //   timeout: how long scheduler-plugins waits for the gang.
  //   minResources, priorityClass: as in the job's `schedulingPolicy`.
  gang(minAvailable=null, timeout=null, minResources=null, priorityClass=null):: pods.editSpec(function(old, job)
    merge(old, { runPolicy: { schedulingPolicy: values.compact({
      minAvailable: if minAvailable == null then pods.totalReplicas(pods.specs(old)) else minAvailable,
      scheduleTimeoutSeconds: values.seconds(timeout),
      minResources: minResources,
      priorityClass: priorityClass,
    }) } })) + singleNode.settle + gangRequests,
}
