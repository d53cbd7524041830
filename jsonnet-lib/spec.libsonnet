// Applies the `spec` of a job file or an overlay to a job, as a sum of the library's mixins.
// The spec is taken as valid: `tfgen` checks it first.
local fields = import 'fields.libsonnet';
local code = import 'mixins/code.libsonnet';
local container = import 'mixins/container.libsonnet';
local gangRequests = import 'mixins/gang-requests.libsonnet';
local naming = import 'mixins/naming.libsonnet';
local outputs = import 'mixins/outputs.libsonnet';
local prepare = import 'mixins/prepare.libsonnet';
local roleMixins = import 'mixins/roles.libsonnet';
local run = import 'mixins/run.libsonnet';
local scheduling = import 'mixins/scheduling.libsonnet';
local singleNode = import 'mixins/single-node.libsonnet';
local tensorboard = import 'mixins/tensorboard.libsonnet';
local tfjob = import 'tfjob.libsonnet';
local order = import 'util/order.libsonnet';
local pods = import 'util/pods.libsonnet';
local values = import 'util/values.libsonnet';

// The user's `env` comes after the features that set variables, so that it has the last word.
local featureFields = [
  'image',
  'command',
  'args',
  'imagePullPolicy',
  'imagePullSecrets',
  'envFrom',
  'resources',
  'tpu',
  'gpu',
  'storage',
  'serviceAccount',
  'scheduling',
  'env',
  'restartPolicy',
];
local runFields = ['timeout', 'retries', 'cleanPods', 'ttl', 'successPolicy', 'suspend', 'dynamicWorkers', 'processes', 'managedBy'];

local longForm(field, value) =
  if field == 'gpu' && std.isNumber(value) then { count: value }
  else if field == 'resources' then container.fullResources(value)
  else value;

local roleSpecs(spec) =
  local roles = values.get(spec, 'roles', {});
  { [std.asciiLower(role)]: if std.isObject(roles[role]) then roles[role] else { replicas: values.get(roles, role, 0) } for role in std.objectFields(roles) };

local defaultRoles(field, value, kind) =
  // An MPIJob's workers only wait for what the launcher starts in them.
  if (field == 'command' || field == 'args') && kind.name == 'MPIJob' then ['launcher']
  else if field == 'tpu' && values.get(value, 'name') == null then ['worker']
  else if field == 'gpu' || field == 'tpu' then roleMixins.training
  else roleMixins.names;

// The job's value for most roles, and for a role with its own, the two merged.
local podField(spec, roles, field, kind) =
  local shared = longForm(field, values.get(spec, field));
  // These mixins have merge rules of their own, so a role's goes on top of the job's.
  local isLayered(role) = roles[role][field] != null && (
    field == 'podTemplate'
    || (field == 'args' && std.isArray(shared))
    || (field == 'serviceAccount' && std.isString(shared))
  );
  local overriding = [role for role in std.objectFields(roles) if std.objectHas(roles[role], field)];
  local own(role) =
    local value = longForm(field, roles[role][field]);
    if isLayered(role) then value else values.overridden(shared, value);
  local others = [role for role in defaultRoles(field, shared, kind) if !std.member(overriding, role) || isLayered(role)];
  (if std.objectHas(spec, field) then [fields[field](shared, others)] else []) + [
    fields[field](own(role), [role])
    for role in overriding
    // For a role, null means "not the job's", and there is nothing to remove.
    if own(role) != null || !std.objectHas(spec, field)
  ];

// A role with a command of its own keeps it.
local withoutCommand(roles) = [role for role in roleMixins.names if values.dig(roles, [role, 'command']) == null];

// A TFJob's ConfigMap holds only what it runs.
local codeFor(kind, settings) =
  if kind.name == 'TFJob' then settings { runtime: values.without(values.get(settings, 'runtime', {}), ['distributed.py']) } else settings;

// The job, if the spec is for its kind and the mixins will take the right container for its trainer.
local suitable(job, spec) =
  local kind = pods.kindOf(job.spec), framework = values.get(spec, 'framework');
  local templates = [role.template for role in std.objectValues(pods.specs(job.spec))];
  local expected(template) = if kind.container == null then template.spec.containers[0].name else kind.container;
  local unclear = [expected(each) for each in templates if pods.trainer(each).name != expected(each)];
  assert framework == null || framework == kind.container :
         '`framework` cannot change the kind of an existing %s; fix: Set it in the job file.' % kind.name;
  assert unclear == [] : "every role needs a container named %s, before any with another framework's name" % unclear[0];
  job;

local queues(options) =
  local gang = values.get(options, 'gang', false);
  local get(field) = values.get(gang, field);
  [
    if std.objectHas(options, 'kueue') then scheduling.kueue(options.kueue),
    if std.objectHas(options, 'volcano') then scheduling.volcano(options.volcano, values.get(options, 'priorityClass')),
    if gang != false then scheduling.gang(get('minAvailable'), get('timeout'), get('minResources'), get('priorityClass')),
  ];

{
  suitable:: suitable,

  // The job with the spec's features. `run.naming` is left to `hashedName`, which comes last.
  apply(job, spec)::
    local roles = roleSpecs(spec), policy = values.get(spec, 'run', {}), kind = pods.kindOf(job.spec);
    local counts = { [role]: roles[role].replicas for role in std.objectFields(roles) if std.objectHas(roles[role], 'replicas') };
    local podFields(names) = std.flatMap(function(field) podField(spec, roles, field, kind), names);
    local has(field) = values.get(spec, field, []) != [];
    local referring = [
      name
      for env in [values.get(scope, 'env', {}) for scope in [spec] + std.objectValues(roles)]
      for name in std.objectFields(env)
      if std.isString(env[name]) && std.member(env[name], '$(')
    ];
    order.apply(job, values.all(
      [
        if has('platform') then scheduling.platform(spec.platform),
        if counts != {} then roleMixins.replicas(counts),
        if has('outputs') then outputs.outputs(spec.outputs),
      ]
      + [run[field](policy[field]) for field in runFields if std.objectHas(policy, field)]
      + podFields(featureFields)
      + [if has('code') then code.code(codeFor(kind, spec.code), withoutCommand(roles))]
      + podFields(['workingDir'])
      + [if values.get(policy, 'retries') == 0 && podFields(['restartPolicy']) != [] then run.backoffLimit(0)]
      + queues(values.get(spec, 'scheduling', {}))
    )) + values.all(
      // Security follows the user's fragment, to cover its sidecars.
      podFields(['podTemplate', 'security'])
      + [
        if podFields(['podTemplate']) != [] then singleNode.settle + gangRequests + outputs.follow,
        if podFields(['podTemplate']) != [] && referring != [] then order.afterReferences(referring),
        if has('tensorboard') then
          tensorboard.tensorboard(spec.tensorboard.logDir, values.get(spec.tensorboard, 'image'), values.get(spec.tensorboard, 'resources')),
        if has('prepare') then prepare.prepare(spec.prepare),
        if has('after') then prepare.after(spec.after),
      ]
    ),

  // The job that a job file's `metadata` and `spec` describe.
  fromJobFile(file)::
    local metadata = file.metadata, spec = file.spec;
    local roles = roleSpecs(spec);
    local counts = { [role]: values.get(roles[role], 'replicas', 1) for role in std.objectFields(roles) };
    local isSlice = values.dig(spec, ['tpu', 'topology']) != null;
    local workers = if counts == {} || isSlice then { worker: 1 } else {};
    local job = tfjob.new(metadata.name, spec.image, workers + counts, framework=values.get(spec, 'framework', 'tensorflow'));
    local annotations = if 'annotations' in job.metadata then { annotations+: job.metadata.annotations } else {};
    local labels = if 'labels' in metadata then naming.labels(metadata.labels) else {};
    $.apply(job { metadata: metadata + annotations } + labels, spec),
}
