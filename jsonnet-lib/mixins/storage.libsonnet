// Volumes, mounted in the trainer. Every mixin takes:
//   name: the volume's. One of that name is replaced.
//   mountPath, subPath, readOnly: as in a volume mount.
//   roles: who mounts it; by default every role.
// A claim is named `<job>-<name>` unless `claimName` says otherwise.
local labels = import '../util/labels.libsonnet';
local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local naming = import 'naming.libsonnet';
local singleNode = import 'single-node.libsonnet';

{
  // Data outlives jobs, so no GitOps tool may delete a claim along with one.
  keepAnnotations:: {
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    'helm.sh/resource-policy': 'keep',
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  },

  claimSpec(accessMode, size, storageClass):: values.compact({
    accessModes: [accessMode],
    resources: { requests: { storage: values.text(size) } },
    storageClassName: storageClass,
  }),

  claimNameOf(job, name, claimName=null):: if claimName == null then naming.baseName(job) + '-' + name else claimName,

  // The companion claim of a volume. `spec` is a function of the job.
  withClaim(name, claimName, spec):: {
    local job = self,
    companions+:: {
      ['claim/' + name]: {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: $.claimNameOf(job, name, claimName), annotations: $.keepAnnotations },
        spec: spec(job),
      },
    },
  },

  // Any volume. `source` is such as { emptyDir: {} }, or a function of the job that gives one.
  volume(name, mountPath, source, subPath=null, readOnly=false, roles=null)::
    assert std.isString(mountPath) && std.isBoolean(readOnly) : 'mountPath must be text and readOnly a boolean';
    local mount = values.compact({ name: name, mountPath: mountPath, subPath: subPath, readOnly: if readOnly then true });
    local mounted(trainer) =
      local old = values.get(trainer, 'volumeMounts', []);
      local isOnlyMount = std.length([each for each in old if each.name == name]) == 1;
      // Another volume's mount at this path stays, to be reported rather than lost.
      local isReplaced(each) = each.name == name && (isOnlyMount || each.mountPath == mountPath);
      trainer {
        volumeMounts:
          if values.some(std.map(isReplaced, old)) then [if isReplaced(each) then mount else each for each in old]
          else old + [mount],
      };
    pods.editWithJob(roles, function(template, job)
      local volume = { name: name } + if std.isFunction(source) then source(job) else source;
      local labelled = labels.onVolume(volume, labels.sharedWith([template], job));
      merge(pods.withTrainer(template, mounted), { spec: { volumes: [labelled] } })),

  // Removes a volume and every mount of it.
  remove(name, roles=null):: pods.edit(roles, function(template)
    local unmounted(container) = merge(container, { volumeMounts: [
      { mountPath: each.mountPath, '$patch': 'delete' }
      for each in values.get(container, 'volumeMounts', [])
      if each.name == name
    ] });
    merge(template, { spec: { volumes: [{ name: name, '$patch': 'delete' }] } }) + {
      spec+: {
        [list]: std.map(unmounted, template.spec[list])
        for list in ['containers', 'initContainers']
        if values.get(template.spec, list) != null
      },
    }),

  // Mounts a claim that exists.
  claim(name, mountPath, claimName, subPath=null, readOnly=false, roles=null)::
    local source(job) = { persistentVolumeClaim: { claimName: $.claimNameOf(job, name, claimName) } };
    $.volume(name, mountPath, source, subPath, readOnly, roles),

  // A ReadWriteMany claim of `size`, for file storage such as EFS, Filestore or Azure Files.
  shared(name, mountPath, size, storageClass=null, claimName=null, subPath=null, readOnly=false, roles=null)::
    $.claim(name, mountPath, claimName, subPath, readOnly, roles)
    + $.withClaim(name, claimName, function(job) $.claimSpec('ReadWriteMany', size, storageClass)),

  // A ReadWriteOnce claim for a block disk, and affinity that keeps its pods on one node.
  singleNode(name, mountPath, size, storageClass=null, claimName=null, subPath=null, readOnly=false, roles=null)::
    $.claim(name, mountPath, claimName, subPath, readOnly, roles)
    + $.withClaim(name, claimName, function(job) $.claimSpec('ReadWriteOnce', size, storageClass))
    + singleNode.join(roles),

  // A disk for each pod, deleted with it.
  perReplica(name, mountPath, size, storageClass=null, subPath=null, readOnly=false, roles=null)::
    local source = { ephemeral: { volumeClaimTemplate: { spec: $.claimSpec('ReadWriteOnce', size, storageClass) } } };
    $.volume(name, mountPath, source, subPath, readOnly, roles),
}
