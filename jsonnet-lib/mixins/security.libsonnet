local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

local confined(container) = merge(container, {
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
});

{
  // Meets the `restricted` Pod Security level, in sidecars and init containers too. Privileges
  // that a pod asks for by name are left for `tfgen validate` to report.
  //   user: the user and group id, where the pod sets none. TensorFlow's images default to root,
  //     and would not start under runAsNonRoot alone.
  restricted(user=1000, roles=null):: pods.edit(roles, function(template)
    local own = values.compact(values.get(template.spec, 'securityContext', {}));
    local defaults = { runAsUser: user, runAsGroup: user, fsGroup: user, seccompProfile: { type: 'RuntimeDefault' } };
    merge(template, { metadata: { annotations: { 'tfgen.dev/security': 'restricted' } } }) + {
      spec+: { securityContext: defaults + own + { runAsNonRoot: true } } + {
        [list]: std.map(confined, template.spec[list])
        for list in ['containers', 'initContainers']
        if std.isArray(values.get(template.spec, list))
      },
    }),
}
