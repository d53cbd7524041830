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

local merge(base, patch) =
  local keyedList(field, old, new) =
    local key(item) = values.get(item, mergeKeys[field]);
    local added(item) = merge({}, item);
    local oldKeys = std.map(key, old), newKeys = std.map(key, new);
    local updated(item) =
      local matches = std.find(key(item), newKeys);
      if matches == [] then [item]
      else if isDeletion(new[matches[0]]) then []
      else [merge(if std.objectHas(replacedWhole, field) then {} else item, new[matches[0]])];
    std.flatMap(updated, old)
    + [added(item) for item in new if !std.member(oldKeys, key(item)) && !isDeletion(item)];

  local merged(field) =
    local new = patch[field];
    if std.isObject(new) then merge(values.get(base, field), new)
    else if !std.isArray(new) then new
    else if std.objectHas(mergeKeys, field) && values.every(std.map(std.isObject, new))
    then keyedList(field, values.get(base, field, []), new)
    else if field == 'nodeSelectorTerms' && values.get(base, field, []) != [] && values.get(base, field) != new
    then pairedTerms(base[field], new)
    else if std.objectHas(extended, field) && std.isArray(values.get(base, field))
    then base[field] + [item for item in new if !std.member(base[field], item)]
    else new;

  local result = { [field]: merged(field) for field in std.objectFields(patch) };
  // Removing the last item of a list removes the list.
  local isRemoved(field) =
    patch[field] == null || (std.objectHas(mergeKeys, field) && result[field] == []);
  local removed = std.filter(isRemoved, std.objectFields(patch));
  local whole = if std.isObject(base) then base + result else result;
  if removed == [] then whole else values.without(whole, removed);

function(base, patch) values.once(merge(base, patch) tailstrict) tailstrict
