// Chooses nodes by label.
local merge = import 'merge.libsonnet';
local values = import 'values.libsonnet';

local required = 'requiredDuringSchedulingIgnoredDuringExecution';

{
  platformAnnotation:: 'tfgen.dev/platform',

  // The platform that the job was written for.
  platformOf(job):: values.dig(job.metadata, ['annotations', $.platformAnnotation], 'generic'),

  tolerate(key, value=null)::
    { key: key, effect: 'NoSchedule' }
    + if value == null then { operator: 'Exists' } else { operator: 'Equal', value: value },

  // The pod template, confined to nodes that have at least one of the labels.
  requireAny(template, labels)::
    local keys = std.objectFields(labels);
    local terms = values.dig(template.spec, ['affinity', 'nodeAffinity', required, 'nodeSelectorTerms'], [{}]);
    local others(term) = [each for each in values.get(term, 'matchExpressions', []) if !std.member(keys, each.key)];
    // Terms are alternatives, so each of the pod's own is paired with each label.
    local paired = values.unique([
      term {
        matchExpressions: std.sort(
          others(term) + [{ key: key, operator: 'In', values: [labels[key]] }], function(each) each.key
        ),
      }
      for term in terms
      for key in keys
    ]);
    local byKeys(term) = std.join(' ', [each.key for each in term.matchExpressions]);
    merge(template, {
      spec:
        if std.length(keys) == 1 then { nodeSelector: labels }
        else { affinity: { nodeAffinity: { [required]: { nodeSelectorTerms: std.sort(paired, byKeys) } } } },
    }),
}
