// Settings of the container that trains. Sidecars are left alone.
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local gangRequests = import 'gang-requests.libsonnet';

local flagOf(argument) = std.split(argument, '=')[0];

local isBoolean(word) = std.member(['true', 'false'], std.asciiLower(word));
local isNumber(word) = std.stripChars(word, '0123456789.e+-') == '' && std.stripChars(word, '.e+-') != '';

// Text for a flag with a value, true for a bare flag, and null for none.
local flagValue(setting) =
  if !std.isObject(setting) then values.text(setting)
  else if values.get(setting, 'flag', false) then true;

local withFlags(old, settings) =
  local new = {
    [if std.startsWith(key, '-') then key else '--' + key]: flagValue(settings[key])
    for key in std.objectFields(settings)
  };
  local written(flag) = if new[flag] == null then [] else if new[flag] == true then [flag] else [flag + '=' + new[flag]];
  // After a switch such as `--verbose`, the next word is an argument of its own.
  local isValueOfChangedFlag(index) =
    local flag = old[index - 1], word = old[index];
    if index == 0 || !std.objectHas(new, flag) then false
    else if isNumber(word) || isBoolean(word) then true
    else if std.startsWith(word, '-') then false
    else
      assert std.isString(new[flag]) : 'cannot tell whether `%s` is the value of `%s`; fix: Give `args` as a whole list.' % [word, flag];
      !isBoolean(new[flag]);
  local updated(index) =
    if std.objectHas(new, flagOf(old[index])) then written(flagOf(old[index]))
    else if isValueOfChangedFlag(index) then []
    else [old[index]];
  local oldFlags = std.map(flagOf, old);
  local all = std.flatMap(updated, std.range(0, std.length(old) - 1))
              + std.flatMap(written, [flag for flag in std.objectFields(new) if !std.member(oldFlags, flag)]);
  local isSortedMap = values.every([std.startsWith(each, '--') && each != flagOf(each) for each in old])
                      && oldFlags == std.sort(oldFlags);
  if old != [] && isSortedMap then std.sort(all, flagOf) else all;

local fieldSource(path) =
  if std.member(['limits', 'requests'], std.split(path, '.')[0]) then { resourceFieldRef: { resource: path } }
  else { fieldRef: { fieldPath: path } };

local variable(name, value) =
  local reference(kind) = { name: value[kind], key: value.key } + values.only(value, ['optional']);
  { name: name } + (
    if value == null then { '$patch': 'delete' }
    else if !std.isObject(value) then { value: values.text(value) }
    else if values.get(value, 'secret') != null then { valueFrom: { secretKeyRef: reference('secret') } }
    else if values.get(value, 'field') != null then { valueFrom: fieldSource(value.field) }
    else { valueFrom: { configMapKeyRef: reference('configMap') } }
  );

{
  // Sets container fields, such as { image, command, workingDir, imagePullPolicy, envFrom }.
  container(fields, roles=null):: pods.patchTrainer(roles, fields),

  // A list replaces the arguments. A map sets `--key=value` for each key and keeps the other
  // arguments; { flag: true } gives a bare `--key`, and null removes a flag.
  args(args, roles=null):: pods.editTrainer(roles, function(trainer)
    local all = $.argumentList(values.get(trainer, 'args', []), args);
    if all == [] then values.without(trainer, ['args']) else trainer { args: all }),

  argumentList(old, args)::
    if std.isObject(args) then withFlags(old, args) else if args == null then [] else std.map(values.text, args),

  // Sets variables by name. A value is a scalar, { secret, key }, { configMap, key } or { field };
  // null removes the variable.
  env(variables, roles=null)::
    pods.patchTrainer(roles, { env: [variable(name, variables[name]) for name in std.objectFields(variables)] }),

  // Adds pull secrets, each a name or { name }.
  imagePullSecrets(secrets, roles=null):: pods.patch(roles, {
    spec: { imagePullSecrets: [if std.isString(each) then { name: each } else each for each in secrets] },
  }),

  // { cpu, memory } sets both requests and a memory limit; { requests, limits } is Kubernetes' form.
  resources(resources, roles=null)::
    pods.patchTrainer(roles, { resources: $.fullResources(resources) }) + gangRequests,

  // There is no CPU limit, since throttling one replica slows all of a synchronous job.
  fullResources(resources)::
    local part(name, short) =
      local all = values.only(resources, short) + values.get(resources, name, {});
      if std.length(all) > 0 then { [name]: values.texts(all) } else values.only(resources, [name]);
    if resources != null then part('requests', ['cpu', 'memory']) + part('limits', ['memory']),
}
