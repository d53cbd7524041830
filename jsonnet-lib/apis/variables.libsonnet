// The variables by which a job's pods find each other: those of the training operator, with
// JobSet's hosts. The kubelet fills in the name and the index, so renaming the job cannot break them.
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local names = import 'names.libsonnet';

local fromField(name, path) = { name: name, valueFrom: { fieldRef: { fieldPath: path } } };
local fromAnnotation(name, key) = fromField(name, "metadata.annotations['%s']" % key);
local texts(map) = [{ name: name, value: values.text(map[name]) } for name in std.objectFields(map) if map[name] != null];

local jobName = fromField('TFGEN_JOB_NAME', names.labelPath(names.nameLabel));
local host(role, index) = names.host('$(TFGEN_JOB_NAME)', role, index);
local podCount(roles) = values.sum([role.count for role in roles]);

local port(job, role) =
  local kind = pods.kindOf(job.spec), ports = values.get(pods.trainer(role.spec.template), 'ports', []);
  ([each.containerPort for each in ports if values.get(each, 'name') == kind.portName] + [kind.port])[0];

local tensorflow(job, role, roles) =
  local cluster = {
    [each.name]: ['%s:%d' % [host(each, index), port(job, each)] for index in std.range(0, each.count - 1)]
    for each in roles
  };
  local config = '{"cluster":%s,"task":{"type":"%s","index":$(TFGEN_REPLICA_INDEX)},"environment":"cloud"}';
  // The operator gives a lone pod no TF_CONFIG.
  if podCount(roles) > 1 then {
    // The Job controller's own JOB_COMPLETION_INDEX is added last, too late to be referred to.
    first: [jobName, fromAnnotation('TFGEN_REPLICA_INDEX', names.indexKey(role))],
    last: texts({ TF_CONFIG: config % [std.manifestJsonMinified(cluster), role.name] }),
  };

local rendezvous(job, policy, workers) =
  local get(field, default=null) = values.get(policy, field, default);
  local bounds = std.prune([get('minReplicas'), get('maxReplicas')]);
  texts({
    PET_NNODES: if bounds == [] then workers.count else '%d:%d' % [bounds[0], bounds[std.length(bounds) - 1]],
    PET_RDZV_ENDPOINT: '%s:%d' % [get('rdzvHost', host(workers, 0)), get('rdzvPort', port(job, workers))],
    PET_RDZV_BACKEND: get('rdzvBackend', 'c10d'),
    PET_RDZV_ID: get('rdzvId'),
    PET_RDZV_CONF: if get('rdzvConf') != null then std.join(',', [each.key + '=' + each.value for each in policy.rdzvConf]),
    PET_MAX_RESTARTS: get('maxRestarts'),
    PET_STANDALONE: if get('standalone', false) then '',
  });

local pytorch(job, role, roles) =
  local elastic = values.get(job.spec, 'elasticPolicy');
  local processes = values.text(values.get(job.spec, 'nprocPerNode', values.get(elastic, 'nProcPerNode', 'auto')));
  local isCount = values.get(job.spec, 'nprocPerNode', '') != '' && std.stripChars(processes, '0123456789') == '';
  local rankKey = if role.hasJobForEachPod then 'jobset.sigs.k8s.io/job-global-index' else names.indexKey(role);
  // Roles are sorted, so a Master comes first.
  local master = { ADDR: host(roles[0], 0), PORT: port(job, roles[0]) };
  local ranks =
    texts({ [prefix + part]: master[part] for prefix in ['MASTER_', 'PET_MASTER_'] for part in ['ADDR', 'PORT'] })
    + texts({ WORLD_SIZE: podCount(roles) * if isCount then std.parseInt(processes) else 1 })
    + [fromAnnotation(name, rankKey) for name in ['RANK', 'PET_NODE_RANK']];
  {
    first: [jobName],
    last: texts({ PYTHONUNBUFFERED: 1, PET_NPROC_PER_NODE: processes })
          + (if std.objectHas(pods.specs(job.spec), 'Master') then ranks else [])
          + if elastic == null then texts({ PET_NNODES: podCount(roles) }) else rendezvous(job, elastic, roles[std.length(roles) - 1]),
  };

local jax(job, role, roles) = {
  first: [jobName],
  last: texts({
    PYTHONUNBUFFERED: 1,
    COORDINATOR_ADDRESS: host(role, 0),
    COORDINATOR_PORT: port(job, role),
    NUM_PROCESSES: role.count,
  }) + [fromAnnotation('PROCESS_ID', names.indexKey(role))],
  // What Trainer's own JAX runtime sets.
  defaults: texts({ JAX_COORDINATOR_ADDRESS: '%s:%d' % [host(role, 0), port(job, role)], JAX_NUM_PROCESSES: role.count })
            + [fromAnnotation('JAX_PROCESS_ID', names.indexKey(role))],
};

local byKind = { TFJob: tensorflow, PyTorchJob: pytorch, JAXJob: jax };

// The trainer with the variables. As under the operator they replace its own, except for `defaults`.
function(trainer, job, role, roles)
  local added = byKind[job.kind](job, role, roles), own = values.get(trainer, 'env', []);
  local except(variables, others) = [each for each in variables if !std.member([other.name for other in others], each.name)];
  if added == null then trainer
  else trainer { env: added.first + except(own, added.first + added.last) + added.last + except(values.get(added, 'defaults', []), own) }
