// Puts the lists that mixins add to in one order, so that the same features give the same bytes
// in whichever order they were applied.
local pods = import 'pods.libsonnet';
local values = import 'values.libsonnet';

local byName(items) = std.sort(items, function(item) item.name);
local byTaint(items) = std.sort(items, function(item) values.get(item, 'key', ''));

local references(variable) =
  local text = values.get(variable, 'value', '');
  [std.split(text[start + 2:], ')')[0] for start in std.findSubstr('$(', text)];

// Kubernetes expands $(NAME) only if NAME comes earlier in the list.
local byReference(variables) =
  local ordered(rest) =
    local waiting = { [name]: true for name in std.set([each.variable.name for each in rest]) };
    local isReady(each) = [name for name in each.references if name != each.variable.name && std.objectHas(waiting, name)] == [];
    local ready = std.filter(isReady, rest);
    if ready == [] then rest else ready + ordered([each for each in rest if !isReady(each)]);
  local refers(variable) = std.findSubstr('$(', values.get(variable, 'value', '')) != [];
  local sorted = byName(variables);
  local referring = [{ variable: each, references: references(each) } for each in sorted if refers(each)];
  if referring == [] then sorted
  else [each for each in sorted if !refers(each)] + [each.variable for each in ordered(referring)];

local trainerOrders = { env: byReference, volumeMounts: byName };
local podOrders = { volumes: byName, tolerations: byTaint };

local reordered(new, old, orders) =
  local lists = [
    [field, orders[field](new[field])]
    for field in std.objectFields(orders)
    if std.length(values.get(new, field, [])) > 1
    if local before = values.get(old, field, []); std.length(before) < 2 || orders[field](before) == before
  ];
  if lists == [] then new else new + { [list[0]]: list[1] for list in lists };

{
  // Sorts the trainer's variables if one of those named refers to a later one.
  afterReferences(names):: pods.editTrainer(null, function(trainer)
    local env = values.get(trainer, 'env', []), all = [values.get(each, 'name') for each in env];
    local isEarly(index) = values.some([std.member(all[index + 1:], name) for name in references(env[index])]);
    local early = [index for index in std.range(0, std.length(env) - 1) if std.member(names, all[index]) && isEarly(index)];
    if early == [] then trainer else trainer { env: byReference(env) }),

  // Applies the mixin. A list that was in order stays so; one in an author's own order is
  // only appended to.
  apply(job, mixin)::
    local before = pods.specs(job.spec);
    job + mixin + pods.editRoles(null, function(spec, role, _)
      local old = ([before[key] for key in std.objectFields(before) if pods.roleOf(key, job) == role] + [spec])[0].template;
      local template = pods.withTrainer(spec.template, function(trainer)
        reordered(trainer, pods.trainer(old), trainerOrders));
      local pod = reordered(template.spec, old.spec, podOrders);
      spec { template: template { spec: pod } }),
}
