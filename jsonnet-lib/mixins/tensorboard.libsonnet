// TensorBoard beside the job.
//
// On a single-node disk it must not choose the node, which might have no room for the job. So it
// waits for the job's leader. It then holds the disk, so later runs follow whatever holds it.
local auxiliary = import '../util/auxiliary.libsonnet';
local merge = import '../util/merge.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local script = import '../util/script.libsonnet';
local values = import '../util/values.libsonnet';
local containerMixins = import 'container.libsonnet';
local naming = import 'naming.libsonnet';
local singleNode = import 'single-node.libsonnet';

// TensorFlow no longer installs TensorBoard with itself, so the job's image may lack it.
local stockImage = 'tensorflow/tensorflow:2.20.0';
local modestResources = { requests: { cpu: '100m', memory: '512Mi' }, limits: { memory: '2Gi' } };
local port = 6006;
local required = 'requiredDuringSchedulingIgnoredDuringExecution';
local onNodeOf(labels) = { labelSelector: { matchLabels: labels }, topologyKey: 'kubernetes.io/hostname' };

local selector(job) = { 'tfgen.dev/tensorboard': naming.baseName(job) };
local mountsOf(template) = values.get(template.spec.containers[0], 'volumeMounts', []);
local volumeOf(template, mount) = [each for each in template.spec.volumes if each.name == mount.name][0];

// The innermost mount that holds the folder, in a list; none for a URL.
local holding(mounts, folder) =
  local holders = [each for each in mounts if std.startsWith(folder + '/', std.rstripChars(each.mountPath, '/') + '/')];
  std.sort(holders, function(mount) -std.length(mount.mountPath))[:1];

// A label for the pods that hold the logs' disk, if that is a single-node one.
local diskLabel(job, companions, logDir) =
  local all = auxiliary.template(job, {});
  local specs = std.objectValues(pods.specs(job.spec));
  local claims = std.prune([values.dig(volumeOf(all, each), ['persistentVolumeClaim', 'claimName']) for each in holding(mountsOf(all), logDir)]);
  local isShared(each) = each.kind == 'PersistentVolumeClaim' && [each.metadata.name] == claims && each.spec.accessModes != ['ReadWriteOnce'];
  if claims != [] && std.filter(singleNode.isMember, specs) != [] && std.filter(isShared, std.objectValues(companions)) == []
  then { [auxiliary.diskLabel]: values.digest(claims) }
  else {};

// The term by which a job's own pods find each other becomes one for all that hold the disk.
local followingDisk(label) = function(spec, role, job)
  local isAnyMember(term) = values.dig(term, ['labelSelector', 'matchExpressions']) == [{ key: 'tfgen.dev/single-node', operator: 'Exists' }];
  local isForDisk(term) = values.dig(term, ['labelSelector', 'matchLabels', auxiliary.diskLabel]) != null;
  local terms = [if isAnyMember(each) || isForDisk(each) then onNodeOf(label) else each for each in spec.template.spec.affinity.podAffinity[required]];
  if label == {} || !singleNode.isMember(spec) then spec
  else spec { template+: { metadata+: { labels+: label }, spec+: { affinity+: { podAffinity+: { [required]: values.unique(terms) } } } } };

local podTemplate(job, logDir, image, resources, disk) =
  local all = auxiliary.template(job, {
    name: 'tensorboard',
    image: image,
    ports: [{ name: 'http', containerPort: port }],
    readinessProbe: { tcpSocket: { port: 'http' } },
    resources: containerMixins.fullResources(if resources == null then modestResources else resources),
    imagePullPolicy: null,
    workingDir: null,
    env: [{ name: 'PYTHONPATH', '$patch': 'delete' }],
  });
  // Credentials may be in any of these. Other disks would only tie it to their nodes.
  local isCredential(mount) =
    values.only(volumeOf(all, mount), ['secret', 'projected', 'configMap']) != {}
    && !std.member([script.codeFolder, script.runtimeFolder], mount.mountPath);
  local logs = holding(mountsOf(all), logDir);
  local mounts = [each { readOnly: true } for each in mountsOf(all) if std.member(logs, each) || isCredential(each)];
  local placed =
    if disk == {} then values.without(all.spec, ['nodeSelector', 'tolerations', 'affinity'])
    else all.spec { affinity+: { podAffinity: { [required]: [onNodeOf(disk { 'tfgen.dev/single-node': 'leader' })] } } };
  local storage = { volumes: values.unique([volumeOf(all, each) for each in mounts]) };
  local container = values.without(all.spec.containers[0], ['volumeMounts']) {
    command: ['tensorboard', '--logdir=' + script.literal(logDir), '--bind_all', '--port=%d' % port],
  };
  {
    // It never ends, so it must not keep its node from being removed.
    metadata: values.filled(merge(all.metadata, { labels: selector(job) }) {
      annotations: values.without(values.get(all.metadata, 'annotations', {}), std.objectFields(nodes.stayPut)),
    }),
    spec: values.without(placed, ['initContainers', 'volumes']) + (
      if mounts == [] then { containers: [container] } else storage { containers: [container { volumeMounts: mounts }] }
    ),
  };

// A Service's name has at most 63 characters.
local metadata(job) = { name: std.rstripChars(naming.baseName(job)[:51], '-') + '-tensorboard', labels: selector(job) };

// In an earlier wave than the job, Argo CD would wait for a TensorBoard that waits for the job.
local sameWave(job) =
  local wave = values.only(values.get(job.metadata, 'annotations', {}), ['argocd.argoproj.io/sync-wave']);
  if wave == {} then {} else { annotations: wave };

local deployment(job, template) = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: metadata(job) + sameWave(job),
  spec: {
    replicas: 1,
    // An old pod would hold the disk on a node that the changed job may not fit.
    strategy: { type: 'Recreate' },
    selector: { matchLabels: selector(job) },
    template: template,
  },
};

local service(job) = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: metadata(job),
  spec: { type: 'ClusterIP', selector: selector(job), ports: [{ name: 'http', port: port, targetPort: 'http' }] },
};

{
  // Adds a Deployment and a Service, both `<job>-tensorboard`, with the job's identity. Apply it
  // after the mixins for storage and placement.
  //   logDir: a folder on one of the job's volumes, or a URL such as 'gs://bucket/logs'.
  //   image: one that has the `tensorboard` command.
  //   resources: as for `tf.resources`.
  tensorboard(logDir, image=null, resources=null):: {
    local job = self,
    local spec = super.spec,
    local earlier = if 'companions' in super then super.companions else {},
    local label = diskLabel({ spec: spec }, earlier, logDir),
    spec: ({ metadata: {}, spec: spec } + pods.editRoles(null, followingDisk(label))).spec,
    companions+:: {
      'tensorboard/deployment': deployment(job, podTemplate(job, logDir, if image == null then stockImage else image, resources, label)),
      'tensorboard/service': service(job),
    },
  },
}
