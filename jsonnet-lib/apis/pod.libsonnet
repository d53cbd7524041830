// A role's pod template as JobSet needs it: with the variables that the operator would have added,
// and with JobSet's labels and host names in place of the operator's.
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local names = import 'names.libsonnet';
local withVariables = import 'variables.libsonnet';

// Only in fields that name a label, so that the same words in a user's text stay.
local relabelled(role) =
  local labels = {
    [pods.operatorLabel('job-name')]: names.nameLabel,
    [pods.operatorLabel('replica-type')]: names.roleLabel,
    [pods.operatorLabel('replica-index')]: names.indexKey(role),
  };
  local fieldPaths = { [names.labelPath(label)]: names.labelPath(labels[label]) for label in std.objectFields(labels) };
  local changed(value, field) =
    if std.isArray(value) then [changed(item, field) for item in value]
    else if std.isObject(value) then {
      [if field == 'matchLabels' then values.get(labels, key, key) else key]: changed(value[key], key)
      for key in std.objectFields(value)
    }
    else if !std.isString(value) then value
    else if field == 'fieldPath' then values.get(fieldPaths, value, value)
    else if std.member(['key', 'matchLabelKeys', 'mismatchLabelKeys'], field) then values.get(labels, value, value)
    else value;
  changed(role.spec.template, '');

// Rewrites each `<job>-<role>-<index>` in the text.
local withHosts(text, job, role) =
  local prefix = '%s-%s-' % [job, role.name];
  // Older engines split only at one character, and no argument or variable can hold this one.
  local pieces = std.split(std.strReplace(text, prefix, '\u0000'), '\u0000');
  local rewritten(done, piece) =
    local rest = std.lstripChars(piece, '0123456789');
    local isInPath = std.endsWith(done, '/') && !std.endsWith(done, '://');
    done + if rest == piece || isInPath then prefix + piece
    else names.host(job, role, piece[:std.length(piece) - std.length(rest)]) + rest;
  std.foldl(rewritten, pieces[1:], pieces[0]);

// Translates the host names that are built on a variable which holds the job's name.
local rehosted(container, roles) =
  local env = values.get(container, 'env', []);
  local jobs = [
    '$(%s)' % variable.name
    for variable in env
    if values.dig(variable, ['valueFrom', 'fieldRef', 'fieldPath']) == names.labelPath(names.nameLabel)
  ];
  local pairs = [[job, role] for job in jobs for role in roles];
  local translated(text) = std.foldl(function(done, pair) withHosts(done, pair[0], pair[1]), pairs, text);
  if jobs == [] then container
  else container {
    env: [if values.get(each, 'value') == null then each else each { value: translated(each.value) } for each in env],
  } + {
    [field]: std.map(translated, container[field])
    for field in ['command', 'args']
    if values.get(container, field) != null
  };

// role, roles: this role and them all, as in names.libsonnet.
function(job, role, roles)
  local template = values.once(relabelled(role));
  local translated = template { spec+: {
    [field]: [rehosted(container, roles) for container in template.spec[field]]
    for field in ['containers', 'initContainers']
    if values.get(template.spec, field) != null
  } };
  pods.withTrainer(translated, function(trainer) withVariables(trainer, job, role, roles))
