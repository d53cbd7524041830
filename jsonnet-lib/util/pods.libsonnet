// Mixins that edit the pod templates of a TFJob. `roles` lists role names in any letter case;
// null means every role.
local merge = import 'merge.libsonnet';
local values = import 'values.libsonnet';

local withTemplate(spec, template) = spec { template: template };

{
  operatorLabel(name):: 'training.kubeflow.org/' + name,

  // A variable that holds one of the operator's pod labels.
  labelVariable(name, label):: {
    name: name,
    valueFrom: { fieldRef: { fieldPath: "metadata.labels['" + $.operatorLabel(label) + "']" } },
  },

  // Replaces the TFJob's spec by `edit(spec, job)`. `job` holds only `metadata`, as it stands
  // before this mixin.
  editSpec(edit):: {
    spec:
      local metadata = super.metadata;
      // Computing the earlier mixins first keeps the stack shallow.
      values.once(edit(super.spec, { metadata: metadata }) tailstrict) tailstrict,
  },

  // Replaces each chosen role's replica spec by `edit(spec, lowerCaseRole, job)`.
  editRoles(roles, edit)::
    assert roles == null || std.isArray(roles) : 'roles must be a list of names, or null';
    local chosen = if roles != null then std.map(std.asciiLower, roles);
    $.editSpec(function(old, job)
      local specs = old.tfReplicaSpecs;
      local edited = {
        [key]: if chosen == null || std.member(chosen, std.asciiLower(key)) then edit(specs[key], std.asciiLower(key), job) else specs[key]
        for key in std.objectFields(specs)
      };
      old { tfReplicaSpecs: edited }),

  edit(roles, edit):: $.editRoles(roles, function(spec, role, job) withTemplate(spec, edit(spec.template))),

  editWithJob(roles, edit):: $.editRoles(roles, function(spec, role, job) withTemplate(spec, edit(spec.template, job))),

  patch(roles, fragment):: $.edit(roles, function(template) merge(template, fragment)),

  // The container that trains. The operator requires this name.
  trainer(template)::
    local found = [each for each in template.spec.containers if each.name == 'tensorflow'];
    assert found != [] : 'every role needs a container named tensorflow';
    found[0],

  withTrainer(template, edit)::
    local containers = [if each.name == 'tensorflow' then edit(each) else each for each in template.spec.containers];
    local spec = template.spec { containers: containers };
    values.once(template { spec: spec }),

  editTrainer(roles, edit):: $.edit(roles, function(template) $.withTrainer(template, edit)),

  patchTrainer(roles, fragment):: $.editTrainer(roles, function(trainer) merge(trainer, fragment)),

  // A pod template fragment made of one for the pod's spec and one for the trainer.
  fragment(spec={}, trainer={}):: { spec: spec { containers: [trainer { name: 'tensorflow' }] } },

  // Merges into the TFJob's own `metadata` or `spec`.
  patchJob(field, fragment):: { [field]: merge(super[field], fragment) },

  replicas(spec):: values.get(spec, 'replicas', 1),

  totalReplicas(specs):: values.sum([$.replicas(specs[key]) for key in std.objectFields(specs)]),
}
