// Stands in for the library that ksonnet generated from a cluster's API, which apps seldom kept
// in git. Training components use it only to make a List.
local advice =
  "write the object as plain jsonnet, put ksonnet-lib's k.libsonnet and k8s.libsonnet in the " +
  "app's lib/ folder, or choose other components with `--component`";
local lacking(prefix, names) = {
  [name]: error 'tfgen supplies no `%s.%s`: %s' % [prefix, name, advice]
  for name in std.split(names, ' ')
};

local groups =
  'admissionregistration apiextensions apiregistration apps authentication authorization ' +
  'autoscaling batch certificates events extensions meta networking policy rbac scheduling ' +
  'settings storage';
local coreKinds =
  'binding configMap endpoints event limitRange namespace node persistentVolume ' +
  'persistentVolumeClaim pod podTemplate replicationController resourceQuota secret service ' +
  'serviceAccount';
local asArray(items) = if std.isArray(items) then items else [items];

lacking('k', groups) + {
  core: {
    v1: lacking('k.core.v1', coreKinds) + {
      list: {
        new(items):: { apiVersion: 'v1', kind: 'List', items: asArray(items) },
        items(items):: { items+: asArray(items) },
      },
    },
  },
}
