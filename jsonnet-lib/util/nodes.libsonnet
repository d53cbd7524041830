// Chooses nodes by label.
local merge = import 'merge.libsonnet';
local values = import 'values.libsonnet';

local required = 'requiredDuringSchedulingIgnoredDuringExecution';

{
  platformAnnotation:: 'tfgen.dev/platform',

  // Pod annotations that ask the Cluster Autoscaler and Karpenter not to evict the pod to save a node.
  stayPut:: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false', 'karpenter.sh/do-not-disrupt': 'true' },

  volcanoQueueAnnotation:: 'scheduling.volcano.sh/queue-name',

  // A pod template fragment. Where no controller makes a PodGroup, Volcano reads the queue from the pod.
  inVolcanoQueue(queue):: { metadata: { annotations: { [$.volcanoQueueAnnotation]: queue } }, spec: { schedulerName: 'volcano' } },

  // The platform that the job was written for.
  platformOf(job):: values.dig(job.metadata, ['annotations', $.platformAnnotation], 'generic'),

  tolerate(key, value=null)::
    { key: key, effect: 'NoSchedule' }
    + if value == null then { operator: 'Exists' } else { operator: 'Equal', value: value },

  // The pod template, confined to nodes that have at least one of the labels.
  requireAny(template, labels)::
    local keys = std.objectFields(labels);
    local terms = [{ matchExpressions: [{ key: key, operator: 'In', values: [labels[key]] }] } for key in keys];
    merge(template, {
      spec:
        if std.length(keys) == 1 then { nodeSelector: labels }
        else { affinity: { nodeAffinity: { [required]: { nodeSelectorTerms: terms } } } },
    }),

  // The one value that the pod template demands of a node label, or null.
  demanded(template, key)::
    local terms = values.dig(template.spec, ['affinity', 'nodeAffinity', required, 'nodeSelectorTerms'], []);
    local wanted = std.set([
      value
      for term in terms
      for each in values.get(term, 'matchExpressions', [])
      if each.key == key && each.operator == 'In'
      for value in each.values
    ]);
    values.dig(template.spec, ['nodeSelector', key], if std.length(wanted) == 1 then wanted[0]),

  // The part of a pod's spec that says which nodes it may run on.
  choice(spec):: values.filled(values.only(spec, ['nodeSelector', 'tolerations']) {
    affinity: values.filled({ nodeAffinity: values.only(values.dig(spec, ['affinity', 'nodeAffinity'], {}), [required]) }),
  }),

  // The pod template, no longer tied to nodes by these label keys, or tolerant of these taints.
  release(template, labels, taints)::
    local spec = template.spec, affinity = values.get(spec, 'affinity', {});
    local others(items, field, keys) = [each for each in items if !std.member(keys, values.get(each, field))];
    local terms = values.unique([
      values.filled(term { matchExpressions: others(values.get(term, 'matchExpressions', []), 'key', labels) })
      for term in values.dig(affinity, ['nodeAffinity', required, 'nodeSelectorTerms'], [])
    ]);
    local demanding(kind, demand) = values.filled(values.get(affinity, kind, {}) { [required]: demand });
    local keptTerms(kind) = demanding(kind, others(values.dig(affinity, [kind, required], []), 'topologyKey', labels));
    local placement = {
      nodeSelector: values.without(values.get(spec, 'nodeSelector', {}), labels),
      tolerations: others(values.get(spec, 'tolerations', []), 'key', taints),
      affinity: values.filled(affinity {
        // Terms are alternatives, so one that demands nothing frees the pod.
        nodeAffinity: demanding('nodeAffinity', if terms != [] && !std.member(terms, {}) then { nodeSelectorTerms: terms }),
        podAffinity: keptTerms('podAffinity'),
        podAntiAffinity: keptTerms('podAntiAffinity'),
      }),
    };
    values.once(template { spec: values.without(spec, std.objectFields(placement)) + values.filled(placement) }),
}
