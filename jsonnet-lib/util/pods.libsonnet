// Mixins that edit the pod templates of a job of any kind in tables/kinds.json. `roles` lists role
// names in any letter case; null means every role.
local kinds = import '../tables/kinds.json';
local merge = import 'merge.libsonnet';
local values = import 'values.libsonnet';

local withTemplate(spec, template) = spec { template: template };

local kindsByField = { [kinds[name].replicaField]: kinds[name] { name: name } for name in std.objectFields(kinds) };
local replicaFields = std.objectFields(kindsByField);
local replicaField(spec) =
  local found = [field for field in replicaFields if std.objectHas(spec, field)];
  assert found != [] : 'a job needs one of ' + std.join(', ', replicaFields);
  found[0];

// A template does not know its job's kind, so its trainer is the first container that has a name
// from the table. An MPIJob's has any name, and comes first.
local trainerNames = [kinds[name].container for name in std.objectFields(kinds)];
local trainer(template) =
  local containers = template.spec.containers;
  if std.length(containers) == 1 then containers[0]
  else ([each for each in containers if std.member(trainerNames, each.name)] + containers)[0];

{
  operatorLabel(name):: 'training.kubeflow.org/' + name,

  // A variable that holds one of the operator's pod labels.
  labelVariable(name, label):: {
    name: name,
    valueFrom: { fieldRef: { fieldPath: "metadata.labels['" + $.operatorLabel(label) + "']" } },
  },

  // The table's row for a job's `spec`, with the kind's `name`.
  kindOf(spec):: kindsByField[replicaField(spec)],

  // The map from role to replica spec in a job's `spec`.
  specs(spec):: spec[replicaField(spec)],

  withSpecs(spec, specs):: spec { [replicaField(spec)]: specs },

  // PyTorch's pods get their ranks only beside a Master, so tfgen makes one of the workers that.
  // In a job with this annotation, the role `worker` includes the Master.
  masterIsWorkerAnnotation:: 'tfgen.dev/master-is-worker',

  masterIsWorker(job):: values.dig(job.metadata, ['annotations', $.masterIsWorkerAnnotation]) == 'true',

  // The lower-case role that a key of the replica specs belongs to.
  roleOf(key, job):: if key == 'Master' && $.masterIsWorker(job) then 'worker' else std.asciiLower(key),

  // Replaces the job's spec by `edit(spec, job)`. `job` holds only `metadata`, as it stands
  // before this mixin.
  editSpec(edit):: {
    spec:
      local metadata = super.metadata;
      // Computing the earlier mixins first keeps the stack shallow.
      values.once(edit(super.spec, { metadata: metadata }) tailstrict) tailstrict,
  },

  // Applies the mixin `choose(spec, job)`, which may change only the spec, unless it is null.
  dependingOn(choose):: $.editSpec(function(old, job)
    local mixin = choose(old, job);
    if mixin == null then old else (job { spec: old } + mixin).spec),

  // Replaces each chosen role's replica spec by `edit(spec, lowerCaseRole, job)`.
  editRoles(roles, edit)::
    assert roles == null || std.isArray(roles) : 'roles must be a list of names, or null';
    local chosen = if roles != null then std.map(std.asciiLower, roles);
    $.editSpec(function(old, job)
      local field = replicaField(old), specs = old[field];
      local edited = {
        [key]: local role = $.roleOf(key, job); if chosen == null || std.member(chosen, role) then edit(specs[key], role, job) else specs[key]
        for key in std.objectFields(specs)
      };
      old { [field]: edited }),

  edit(roles, edit):: $.editRoles(roles, function(spec, role, job) withTemplate(spec, edit(spec.template))),

  editWithJob(roles, edit):: $.editRoles(roles, function(spec, role, job) withTemplate(spec, edit(spec.template, job))),

  patch(roles, fragment):: $.edit(roles, function(template) merge(template, fragment)),

  // A user's fragment, in which the container `tensorflow` is the trainer of any kind of job.
  patchAsWritten(roles, fragment):: $.edit(roles, function(template)
    local containers = values.dig(fragment, ['spec', 'containers']);
    local renamed(each) = if values.get(each, 'name') == 'tensorflow' then each { name: trainer(template).name } else each;
    merge(
      template,
      if !std.isArray(containers) || std.member([each.name for each in template.spec.containers], 'tensorflow') then fragment
      else fragment { spec+: { containers: std.map(renamed, containers) } }
    )),

  // The container that trains.
  trainer:: trainer,

  withTrainer(template, edit)::
    local name = trainer(template).name;
    local containers = [if each.name == name then edit(each) else each for each in template.spec.containers];
    local spec = template.spec { containers: containers };
    values.once(template { spec: spec }),

  editTrainer(roles, edit):: $.edit(roles, function(template) $.withTrainer(template, edit)),

  patchTrainer(roles, fragment):: $.editTrainer(roles, function(trainer) merge(trainer, fragment)),

  // The template, with one fragment merged into the pod's spec and one into the trainer.
  merged(template, spec, container)::
    merge(template, { spec: spec { containers: [container { name: trainer(template).name }] } }),

  // Merges into the job's own `metadata` or `spec`.
  patchJob(field, fragment):: { [field]: merge(super[field], fragment) },

  replicas(spec):: values.get(spec, 'replicas', 1),

  totalReplicas(specs):: values.sum([$.replicas(specs[key]) for key in std.objectFields(specs)]),
}
