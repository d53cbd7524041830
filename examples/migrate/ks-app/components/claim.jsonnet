local params = std.extVar('__ksonnet/params').components.claim;

{
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: params.claim },
  spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: params.size } } },
}
