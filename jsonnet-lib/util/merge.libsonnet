// Merges a fragment into part of a Kubernetes object, as a strategic merge patch does.
// Null removes a field, and `'$patch': 'delete'` removes a list item.
local values = import 'values.libsonnet';

local mergeKeys = {
  containers: 'name',
  initContainers: 'name',
  env: 'name',
  volumes: 'name',
  imagePullSecrets: 'name',
  resourceClaims: 'name',
  schedulingGates: 'name',
  volumeMounts: 'mountPath',
  volumeDevices: 'devicePath',
  ports: 'containerPort',
  hostAliases: 'ip',
  topologySpreadConstraints: 'topologyKey',
};

// An item of these has exactly one source, so a new one replaces the old one whole.
local replacedWhole = { env: true, volumes: true };

// Kubernetes would replace these lists, and so drop what another feature had added.
local extended = {
  tolerations: true,
  envFrom: true,
  requiredDuringSchedulingIgnoredDuringExecution: true,
};

local isDeletion(item) = std.objectHas(item, '$patch') && item['$patch'] == 'delete';

// A node must meet an old term and a new one. Where both name a label, the new term decides.
local pairedTerms(old, new) =
  local key(demand) = values.get(demand, 'key', '');
  local paired(oldTerm, newTerm, part) =
    local decided = [key(each) for term in new for each in values.get(term, part, [])];
    local kept = [each for each in values.get(oldTerm, part, []) if !std.member(decided, key(each))];
    std.sort(kept + values.get(newTerm, part, []), key);
  local terms = values.unique([
    b + values.filled({ [part]: paired(a, b, part) for part in ['matchExpressions', 'matchFields'] })
    for a in old
    for b in new
  ]);
  std.sort(terms, function(term) std.join(' ', std.map(key, values.get(term, 'matchExpressions', []))));

// True if merging the value into nothing gives the value itself, which saves copying it.
local isPlain(value) =
  if std.isObject(value) then !std.member([
    isPlain(value[field]) && (!std.objectHas(mergeKeys, field) || value[field] != []) && field != '$patch'
    for field in std.objectFields(value)
  ], false)
  else if std.isArray(value) then !std.member(std.map(isPlain, value), false)
  else value != null;

local
  keyedList(field, old, new) =
    local oldKeys = [values.get(item, mergeKeys[field]) for item in old];
    local newKeys = [values.get(item, mergeKeys[field]) for item in new];
    local indexes = std.range(0, std.length(new) - 1);
    local updated(item, key) =
      local change = new[[index for index in indexes if newKeys[index] == key][0]];
      if isDeletion(change) then [] else [merge(if std.objectHas(replacedWhole, field) then null else item, change)];
    [
      item
      for index in std.range(0, std.length(old) - 1)
      for item in if std.member(newKeys, oldKeys[index]) then updated(old[index], oldKeys[index]) else [old[index]]
    ]
    + [merge(null, new[index]) for index in indexes if !std.member(oldKeys, newKeys[index]) && !isDeletion(new[index])],

  // The field's new value. Null removes the field, as does removing the last item of a list.
  mergedField(field, old, new) =
    if std.isObject(new) then merge(old, new)
    else if !std.isArray(new) then new
    else if std.objectHas(mergeKeys, field) && values.every(std.map(std.isObject, new)) then
      local items = keyedList(field, if old == null then [] else old, new);
      if items != [] then items else null
    else if field == 'nodeSelectorTerms' && old != null && old != [] && old != new then pairedTerms(old, new)
    else if std.objectHas(extended, field) && std.isArray(old) then old + [item for item in new if !std.member(old, item)]
    else new,

  merge(base, patch) =
    if !std.isObject(base) then (if isPlain(patch) then patch else merge({}, patch)) else
      local changes = [
        [field, mergedField(field, if std.objectHas(base, field) then base[field], patch[field])]
        for field in std.objectFields(patch)
      ];
      local removed = [change[0] for change in changes if change[1] == null && std.objectHas(base, change[0])];
      (if removed == [] then base else values.without(base, removed))
      + { [change[0]]: change[1] for change in changes if change[1] != null };

function(base, patch) values.once(merge(base, patch) tailstrict) tailstrict
