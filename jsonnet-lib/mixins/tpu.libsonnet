local generations = import '../tables/tpu.json';
local devices = import '../util/devices.libsonnet';
local merge = import '../util/merge.libsonnet';
local nodes = import '../util/nodes.libsonnet';
local pods = import '../util/pods.libsonnet';
local tpuLayouts = import '../util/tpu-layouts.libsonnet';
local values = import '../util/values.libsonnet';
local roleMixins = import 'roles.libsonnet';

local resource = devices.tpuResource;
local hostPort = '8471';
local text(name, value) = { name: name, value: value };
local unset(name) = { name: name, '$patch': 'delete' };

local generationOf(type) =
  local found = [name for name in std.objectFields(generations) if type == name || type == generations[name].accelerator];
  assert found != [] : 'unknown TPU type ' + type + ': use one of ' + std.join(', ', std.objectFields(generations));
  found[0];

// What makes each framework use the TPU. JAX finds it by itself.
local frameworkVariables(kind, hosts) = values.get({
  TFJob: [
    if hosts == 1 then text('TPU_NAME', 'local') else unset('TPU_NAME'),
    text('NEXT_PLUGGABLE_DEVICE_USE_C_API', 'true'),
    text('TF_PLUGGABLE_DEVICE_LIBRARY_PATH', '/lib/libtpu.so'),
  ],
  PyTorchJob: [text('PJRT_DEVICE', 'TPU')],
}, kind, []);

// GKE injects the worker variables only into Indexed Jobs, so the operator's pods must bring their own.
//   names: the slice's hosts, in the order of their ids.
//   id: the pod's, or null for its replica index.
local environment(generation, kind, names, id) =
  [
    pods.labelVariable('TFGEN_JOB_NAME', 'job-name'),
    if id == null then pods.labelVariable('TPU_WORKER_ID', 'replica-index') else text('TPU_WORKER_ID', std.toString(id)),
    text('TPU_WORKER_HOSTNAMES', std.join(',', names)),
  ] + frameworkVariables(kind, std.length(names)) + if generation != '7x' then [] else [
    text('TPU_PROCESS_ADDRESSES', std.join(',', [name + ':' + hostPort for name in names])),
    text('TPU_PROCESS_PORT', hostPort),
  ];

// A role's keys in the replica specs. A Master that is one of the workers comes last, so that each
// worker's id is its index.
local keysOf(role, spec, job) = std.reverse([key for key in std.objectFields(pods.specs(spec)) if pods.roleOf(key, job) == role]);

// A multi-host slice is one node pool. Pods that are spread over two would wait for each other,
// and so would two jobs that each have a part of one.
local aloneOnOneSlice(role) =
  local inPool(term) = { requiredDuringSchedulingIgnoredDuringExecution: [term { topologyKey: 'cloud.google.com/gke-nodepool' }] };
  local jobName = [pods.operatorLabel('job-name')];
  {
    metadata: { labels: { [devices.sliceLabel]: role } },
    spec: { affinity: {
      podAffinity: inPool({ labelSelector: {}, matchLabelKeys: jobName + [devices.sliceLabel] }),
      podAntiAffinity: inPool({
        labelSelector: { matchExpressions: [{ key: devices.sliceLabel, operator: 'Exists' }] },
        mismatchLabelKeys: jobName,
        namespaceSelector: {},
      }),
    } },
  };

{
  // Runs a role on a GKE TPU slice, one pod on each host, and sets its replica count to match.
  //   type: a generation of tables/tpu.json, such as 'v5e', or its node label.
  //   topology: such as '2x4'.
  //   hosts: only for a topology with two layouts. By default the role's count if that fits,
  //     else the fewest.
  slice(type, topology, hosts=null, roles=['worker'])::
    local generation = generationOf(type), entry = generations[generation];
    local layouts = tpuLayouts.layouts(entry, topology), choices = [each.hosts for each in layouts];
    local chips = layouts[0].hosts * layouts[0].chipsPerHost;
    assert choices != [] : 'TPU %s has no topology %s' % [type, topology];
    assert hosts == null || std.member(choices, hosts) : 'a %s slice cannot have %d hosts' % [topology, hosts];
    local resized(role) = pods.dependingOn(function(spec, job)
      local present = pods.totalReplicas(values.only(pods.specs(spec), keysOf(role, spec, job)));
      local count = if hosts != null then hosts else if std.member(choices, present) then present else choices[0];
      if keysOf(role, spec, job) != [] then roleMixins.replicas({ [role]: count }));
    local placed(role) = pods.editSpec(function(old, job)
      local specs = pods.specs(old), keys = keysOf(role, old, job);
      local names = ['$(TFGEN_JOB_NAME)-%s-%d' % [std.asciiLower(key), index] for key in keys for index in std.range(0, specs[key].replicas - 1)];
      local count = std.length(names), amount = { [resource]: chips / count };
      local template(key) = pods.merged(
        if count > 1 then merge(specs[key].template, aloneOnOneSlice(role)) else specs[key].template,
        {
          nodeSelector: {
            'cloud.google.com/gke-tpu-accelerator': entry.accelerator,
            'cloud.google.com/gke-tpu-topology': topology,
          },
          tolerations: [nodes.tolerate(resource)],
        },
        {
          resources: { requests: amount, limits: amount },
          env: environment(generation, pods.kindOf(old).name, names, if key != keys[0] then count - 1),
        },
      );
      pods.withSpecs(old, specs + { [key]: specs[key] { template: template(key) } for key in keys }));
    local chosen = if roles == null then roleMixins.names else std.map(std.asciiLower, roles);
    values.all([resized(role) + placed(role) for role in chosen]),

  // Points TensorFlow at a TPU that already exists. The pod requests none, so a restart
  // allocates none.
  //   name: the TPU's name, or its grpc:// address.
  //   zone, project: by default the node's.
  //   roles: by default chief, master and workers.
  named(name, zone=null, project=null, roles=roleMixins.training)::
    local config = values.compact({ tpu_node_name: name, zone: zone, project: project });
    local pointed = pods.patchTrainer(roles, {
      // TensorFlow reads TPU_CONFIG, and so the zone and project, only if TPU_NAME is unset.
      env:
        if std.length(config) == 1 then [text('TPU_NAME', name), unset('TPU_CONFIG')]
        else [unset('TPU_NAME'), text('TPU_CONFIG', std.manifestJsonMinified(config))],
    });
    pods.dependingOn(function(spec, job)
      assert pods.kindOf(spec).name == 'TFJob' : 'only TensorFlow connects to a TPU by name; fix: Give `tpu.type` and `tpu.topology`.';
      pointed),
}
