// The mixin for each pod-level field of a job file: `field(value, roles)`.
local bucket = import 'mixins/bucket.libsonnet';
local container = import 'mixins/container.libsonnet';
local gpu = import 'mixins/gpu.libsonnet';
local roleMixins = import 'mixins/roles.libsonnet';
local scheduling = import 'mixins/scheduling.libsonnet';
local security = import 'mixins/security.libsonnet';
local account = import 'mixins/service-account.libsonnet';
local storage = import 'mixins/storage.libsonnet';
local tpu = import 'mixins/tpu.libsonnet';
local pods = import 'util/pods.libsonnet';
local values = import 'util/values.libsonnet';

local volume(name, options, roles) =
  local get(field, default=null) = values.get(options, field, default);
  local mountedBy = std.setInter(std.set(roles), std.set(std.map(std.asciiLower, get('roles', roles))));
  local mountPath = options.mountPath, subPath = get('subPath'), readOnly = get('readOnly', false);
  local claimed(mode) = mode(name, mountPath, options.size, get('storageClass'), get('claimName'), subPath, readOnly, mountedBy);
  local plain(source) = storage.volume(name, mountPath, source, subPath, readOnly, mountedBy);
  if options == null then storage.remove(name, roles) else {
    shared: claimed(storage.shared),
    'single-node': claimed(storage.singleNode),
    'per-replica': storage.perReplica(name, mountPath, options.size, get('storageClass'), subPath, readOnly, mountedBy),
    claim: storage.claim(name, mountPath, options.claimName, subPath, readOnly, mountedBy),
    bucket: bucket.bucket(name, mountPath, options.url, subPath, readOnly, mountedBy),
    nfs: plain({ nfs: { server: options.server, path: options.path } }),
    'host-path': plain({ hostPath: values.compact({ path: options.path, type: get('type') }) }),
    scratch: plain({ emptyDir: values.compact({ medium: get('medium'), sizeLimit: values.text(get('size')) }) }),
    'config-map': plain({ configMap: { name: options.name } }),
    secret: plain({ secret: { secretName: options.name } }),
  }[options.mode];

local containerField(name) = function(value, roles) container.container({ [name]: value }, roles);

{
  image:: containerField('image'),
  command:: containerField('command'),
  workingDir:: containerField('workingDir'),
  imagePullPolicy:: containerField('imagePullPolicy'),
  envFrom:: containerField('envFrom'),
  imagePullSecrets:: container.imagePullSecrets,
  args:: container.args,
  env:: container.env,
  resources:: container.resources,
  restartPolicy:: roleMixins.restartPolicy,

  // Overlays on a job file leave their fragments as a list, to be merged here in turn.
  podTemplate(value, roles):: values.all([pods.patchAsWritten(roles, each) for each in values.get(value, '$fragments', [value])]),

  security(level, roles):: if level == 'restricted' then security.restricted(roles=roles),

  gpu(value, roles)::
    local get(field) = values.get(value, field);
    gpu.gpu(if value == null then 0 else get('count'), get('type'), get('resource'), get('shm'), roles),

  tpu(value, roles)::
    if values.get(value, 'name') != null
    then tpu.named(value.name, values.get(value, 'zone'), values.get(value, 'project'), roles)
    else tpu.slice(value.type, value.topology, values.get(value, 'hosts'), roles),

  storage(volumes, roles):: values.all([volume(name, volumes[name], roles) for name in std.objectFields(volumes)]),

  serviceAccount(value, roles)::
    local get(field) = values.get(value, field);
    if !std.isObject(value) then account.use(value, roles) else values.all([
      if get('create') == false then account.use(value.name, roles)
      else if get('gcpKeySecret') == null || values.without(value, ['gcpKeySecret', 'gcpKeyFile']) != {} then
        account.create(get('name'), get('gcpServiceAccount'), get('awsRole'), get('azureClientId'), get('azureTenantId'), roles),
      if get('gcpKeySecret') != null then account.gcpKey(value.gcpKeySecret, get('gcpKeyFile'), roles),
    ]),

  scheduling(value, roles)::
    local get(field) = values.get(value, field);
    scheduling.placement(get('nodeSelector'), get('tolerations'), get('priorityClass'), get('schedulerName'), roles)
    + if get('spot') == true then scheduling.spot(roles) else {},
}
