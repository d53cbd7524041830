// In a gang, gives each limit that has no request an equal one.
//
// Kubernetes does the same, but only in pods. The operator and Trainer add up the templates'
// requests for the PodGroup, and would leave out its GPUs. Mixins that set resources end with this.
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

local requested(container) =
  local limits = values.dig(container, ['resources', 'limits'], {});
  if limits == {} then container
  else container { resources+: { requests: limits + values.get(container.resources, 'requests', {}) } };

local everyRole = pods.edit(null, function(template) template { spec+: { containers: std.map(requested, super.containers) } });

pods.dependingOn(function(spec, job) if values.dig(spec, ['runPolicy', 'schedulingPolicy']) != null then everyRole)
