// A role's pod template as JobSet needs it: with the TF_CONFIG that the operator would have added,
// and with JobSet's labels and host names in place of the operator's.
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';

local nameLabel = 'jobset.sigs.k8s.io/jobset-name';
local indexKey = 'batch.kubernetes.io/job-completion-index';
local labels = {
  [pods.operatorLabel('job-name')]: nameLabel,
  [pods.operatorLabel('replica-type')]: 'jobset.sigs.k8s.io/replicatedjob-name',
  [pods.operatorLabel('replica-index')]: indexKey,
};
local labelPath(label) = "metadata.labels['%s']" % label;
local fieldPaths = { [labelPath(label)]: labelPath(labels[label]) for label in std.objectFields(labels) };

// Only in fields that name a label, so that the same words in a user's text stay.
local relabelled(value, field='') =
  if std.isArray(value) then [relabelled(item, field) for item in value]
  else if std.isObject(value) then {
    [if field == 'matchLabels' then values.get(labels, key, key) else key]: relabelled(value[key], key)
    for key in std.objectFields(value)
  }
  else if !std.isString(value) then value
  else if field == 'fieldPath' then values.get(fieldPaths, value, value)
  else if std.member(['key', 'matchLabelKeys', 'mismatchLabelKeys'], field) then values.get(labels, value, value)
  else value;

local host(job, role, index) = '%s-%s-0-%s.%s' % [job, role, index, job];

// Rewrites each `<job>-<role>-<index>` in the text.
local withHosts(text, job, role) =
  local prefix = '%s-%s-' % [job, role];
  // Older engines split only at one character, and no argument or variable can hold this one.
  local pieces = std.split(std.strReplace(text, prefix, '\u0000'), '\u0000');
  local rewritten(done, piece) =
    local rest = std.lstripChars(piece, '0123456789');
    local isInPath = std.endsWith(done, '/') && !std.endsWith(done, '://');
    done + if rest == piece || isInPath then prefix + piece
    else host(job, role, piece[:std.length(piece) - std.length(rest)]) + rest;
  std.foldl(rewritten, pieces[1:], pieces[0]);

// Translates the host names that are built on a variable which holds the job's name.
local rehosted(container, roles) =
  local env = values.get(container, 'env', []);
  local jobs = [
    '$(%s)' % variable.name
    for variable in env
    if values.dig(variable, ['valueFrom', 'fieldRef', 'fieldPath']) == labelPath(nameLabel)
  ];
  local pairs = [[job, role.name] for job in jobs for role in roles];
  local translated(text) = std.foldl(function(done, pair) withHosts(done, pair[0], pair[1]), pairs, text);
  if jobs == [] then container
  else container {
    env: [if values.get(each, 'value') == null then each else each { value: translated(each.value) } for each in env],
  } + {
    [field]: std.map(translated, container[field])
    for field in ['command', 'args']
    if values.get(container, field) != null
  };

local port(role) =
  local ports = values.get(pods.trainer(role.spec.template), 'ports', []);
  ([each.containerPort for each in ports if values.get(each, 'name') == 'tfjob-port'] + [2222])[0];

// The kubelet fills in the name and the index, so renaming the job cannot break it.
local tfConfig(role, roles) =
  local cluster = {
    [each.name]: [
      '%s:%d' % [host('$(TFGEN_JOB_NAME)', each.name, index), port(each)]
      for index in std.range(0, each.count - 1)
    ]
    for each in roles
  };
  '{"cluster":%s,"task":{"type":"%s","index":$(TFGEN_REPLICA_INDEX)},"environment":"cloud"}'
  % [std.manifestJsonMinified(cluster), role.name];

// The Job controller's own JOB_COMPLETION_INDEX is added last, too late to be referred to.
local withTfConfig(trainer, config) =
  local fromField(name, path) = { name: name, valueFrom: { fieldRef: { fieldPath: path } } };
  local first = [
    fromField('TFGEN_JOB_NAME', labelPath(nameLabel)),
    fromField('TFGEN_REPLICA_INDEX', "metadata.annotations['%s']" % indexKey),
  ];
  local last = [{ name: 'TF_CONFIG', value: config }];
  local taken = [each.name for each in first + last];
  trainer { env: first + [each for each in values.get(trainer, 'env', []) if !std.member(taken, each.name)] + last };

// role, roles: { name, count, spec } of this role, and of them all.
function(role, roles)
  local template = values.once(relabelled(role.spec.template));
  local translated = template { spec+: {
    [field]: [rehosted(container, roles) for container in template.spec[field]]
    for field in ['containers', 'initContainers']
    if values.get(template.spec, field) != null
  } };
  // The operator gives a lone pod no TF_CONFIG.
  if values.sum([each.count for each in roles]) == 1 then translated
  else pods.withTrainer(translated, function(trainer) withTfConfig(trainer, tfConfig(role, roles)))
