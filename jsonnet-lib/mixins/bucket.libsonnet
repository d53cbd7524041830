local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local storage = import 'storage.libsonnet';

// Open modes let the trainer use the mount whichever user it runs as.
local gcs(name, bucket, prefix, mountPath, subPath, readOnly, roles) =
  local options = ['implicit-dirs', 'file-mode=666', 'dir-mode=777'] + if prefix == '' then [] else ['only-dir=' + prefix];
  local source = { csi: {
    driver: 'gcsfuse.csi.storage.gke.io',
    volumeAttributes: { bucketName: bucket, mountOptions: std.join(',', options) },
  } };
  storage.volume(name, mountPath, source, subPath, readOnly, roles)
  + pods.patch(roles, { metadata: { annotations: { 'gke-gcsfuse/volumes': 'true' } } });

// Mountpoint has no inline volumes, so it takes a static volume and a claim bound to it.
local s3(name, bucket, prefix, mountPath, subPath, readOnly, roles) =
  // Kubernetes requires a size, and Mountpoint ignores it.
  local claimSpec = storage.claimSpec('ReadWriteMany', '1Gi', storageClass='');
  // A PersistentVolume has no namespace, so its name carries the job's.
  local volumeName(job) = std.join('-', [values.get(job.metadata, 'namespace'), storage.claimNameOf(job, name)]);
  local hasAccount(job) = values.some([
    values.get(spec.template.spec, 'serviceAccountName') != null
    for spec in std.objectValues(pods.specs(job.spec))
  ]);
  storage.claim(name, mountPath, null, subPath, readOnly, roles)
  + storage.withClaim(name, null, function(job) claimSpec { volumeName: volumeName(job) })
  + {
    local job = self,
    companions+:: {
      ['volume/' + name]: {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name: volumeName(job), labels: { 'tfgen.dev/storage': name }, annotations: storage.keepAnnotations },
        spec: {
          accessModes: claimSpec.accessModes,
          capacity: claimSpec.resources.requests,
          storageClassName: '',
          // Without this, any claim with no class could take the volume. A reference that lacks
          // the namespace would match no claim.
          [if values.get(job.metadata, 'namespace') != null then 'claimRef']:
            { name: storage.claimNameOf(job, name), namespace: job.metadata.namespace },
          mountOptions: ['allow-delete', 'allow-overwrite', 'allow-other', 'file-mode=0666', 'dir-mode=0777']
                        + if prefix == '' then [] else ['prefix=' + prefix + '/'],
          csi: {
            driver: 's3.csi.aws.com',
            volumeHandle: volumeName(job),
            volumeAttributes: { bucketName: bucket } + if hasAccount(job) then { authenticationSource: 'pod' } else {},
          },
        },
      },
    },
  };

{
  // Mounts a bucket, or a folder in it. The other arguments are as in storage.libsonnet.
  //   url: 'gs://bucket/folder' for GCS FUSE, or 's3://bucket/folder' for Mountpoint.
  bucket(name, mountPath, url, subPath=null, readOnly=false, roles=null)::
    assert std.startsWith(url, 'gs://') || std.startsWith(url, 's3://') : 'url must start with gs:// or s3://';
    local parts = std.split(std.rstripChars(url[5:], '/'), '/');
    local mount = if std.startsWith(url, 'gs://') then gcs else s3;
    mount(name, parts[0], std.join('/', parts[1:]), mountPath, subPath, readOnly, roles),
}
