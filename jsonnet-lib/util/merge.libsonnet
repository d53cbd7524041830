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
