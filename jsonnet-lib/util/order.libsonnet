// Puts the lists that mixins add to in one order, so that the same features give the same bytes
// in whichever order they were applied.
local pods = import 'pods.libsonnet';
local values = import 'values.libsonnet';

local byName(items) = std.sort(items, function(item) item.name);
local byTaint(items) = std.sort(items, function(item) values.get(item, 'key', ''));

local references(variable) =
  local text = values.get(variable, 'value', '');
  [std.split(text[start + 2:], ')')[0] for start in std.findSubstr('$(', text)];

// The values of [key, value] pairs, in their order, by key.
local grouped(pairs) =
  local sorted = std.sort(pairs, function(pair) pair[0]), count = std.length(pairs);
  local starts = [index for index in std.range(0, count - 1) if index == 0 || sorted[index][0] != sorted[index - 1][0]];
  local edges = starts + [count];
  {
    [sorted[starts[group]][0]]: [sorted[index][1] for index in std.range(edges[group], edges[group + 1] - 1)]
    for group in std.range(0, std.length(starts) - 1)
  };

// The keys of `needs`, each after those that it lists. Those that a circle holds up come last.
local afterNeeds(needs) =
  local names = std.objectFields(needs);
  local neededBy = grouped([[need, name] for name in names for need in needs[name]]);
  // Each round looks only at what the one before has freed, so that a long chain stays cheap.
  local rounds(candidates, done) =
    local ready = [name for name in candidates if [need for need in needs[name] if !std.objectHas(done, need)] == []];
    if ready == [] then [name for name in names if !std.objectHas(done, name)] else
      local freed = std.set([next for name in ready for next in values.get(neededBy, name, [])]);
      ready + rounds(freed, done + { [name]: true for name in ready });
  rounds(names, {});

// Kubernetes expands $(NAME) only if NAME comes earlier in the list.
local byReference(variables) =
  local refers(variable) = std.findSubstr('$(', values.get(variable, 'value', '')) != [];
  local sorted = byName(variables);
  local referring = grouped([[each.name, each] for each in sorted if refers(each)]);
  local needs = {
    [name]: [other for each in referring[name] for other in references(each) if other != name && std.objectHas(referring, other)]
    for name in std.objectFields(referring)
  };
  if !values.some(std.map(refers, sorted)) then sorted
  else [each for each in sorted if !refers(each)] + [each for name in afterNeeds(needs) for each in referring[name]];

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
