// Brings code to a stock image, and starts it.
local git = import '../util/git.libsonnet';
local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local script = import '../util/script.libsonnet';
local values = import '../util/values.libsonnet';
local naming = import 'naming.libsonnet';
local storage = import 'storage.libsonnet';

local keyCharacters = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.';
local runtimeKey(name) = 'tfgen.' + name;

// A ConfigMap's keys allow few characters and no folders. The volume's items restore the paths.
local keyOf(path) =
  local plain = std.join('', [if std.member(keyCharacters, each) then each else '_' for each in std.stringChars(path)]);
  if plain == path && std.length(path) <= 200 && !std.startsWith(path, runtimeKey('')) then path
  else std.md5(path)[:8] + '-' + plain[std.max(0, std.length(plain) - 100):];

local longForm(file) = if std.isString(file) then { text: file } else file;

local contents(files, runtime) =
  local having(field) = {
    [keyOf(path)]: longForm(files[path])[field]
    for path in std.objectFields(files)
    if std.objectHas(longForm(files[path]), field)
  };
  local all = {
    data: having('text') + { [runtimeKey(name)]: runtime[name] for name in std.objectFields(runtime) },
    binaryData: having('base64'),
  };
  values.once({ [field]: all[field] for field in std.objectFields(all) if std.length(all[field]) > 0 });

local shipped(files, runtime) =
  local content = contents(files, runtime);
  local items = values.once([
    { key: keyOf(path), path: path } + if values.get(files[path], 'executable', false) then { mode: std.parseOctal('755') } else {}
    for path in std.objectFields(files)
  ]);
  local hash = values.digest([content, items]);
  local nameFor(job) = naming.baseName(job) + '-code-' + hash;
  local mounted(name, folder, items) =
    if items != [] then storage.volume(name, folder, function(job) { configMap: { name: nameFor(job), items: items } }, readOnly=true);
  if items != [] || std.length(runtime) > 0 then values.all([
    mounted(script.codeVolume, script.codeFolder, items),
    mounted('tfgen-runtime', script.runtimeFolder, [{ key: runtimeKey(name), path: name } for name in std.objectFields(runtime)]),
    {
      local job = self,
      companions+:: {
        ['code/' + hash]: content {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          // Flux would empty each `${NAME}` in the code.
          metadata: { name: nameFor(job), annotations: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } },
          immutable: true,
        },
      },
    },
  ]);

local workingIn(folder) = pods.editTrainer(null, function(trainer)
  local own = [each for each in values.get(trainer, 'env', []) if each.name == 'PYTHONPATH'];
  local others = [each for each in std.split(values.get((own + [{}])[0], 'value', ''), ':') if each != '' && each != script.literal(folder)];
  local isReference = own != [] && values.get(own[0], 'valueFrom') != null;
  merge(trainer, { workingDir: folder } + if isReference then {} else {
    env: [{ name: 'PYTHONPATH', value: std.join(':', [script.literal(folder)] + others) }],
  }));

local installing(requirements, folder) =
  local arguments =
    if !std.isString(requirements) then std.map(script.operand, requirements)
    else ['--requirement=' + script.literal(script.within(folder, requirements))];
  storage.volume('tfgen-packages', script.packagesFolder, { emptyDir: {} })
  + pods.editTrainer(null, function(trainer)
    local command = values.get(trainer, 'command', []);
    assert command != [] : 'requirements need an entrypoint or a command';
    trainer { command: script.installer + arguments + ['--'] + command[std.length(script.installation(trainer)):] });

// The trainer of each framework's kind is named after the framework.
local starting(entrypoint, runtime, roles) = pods.dependingOn(function(spec, job)
  local kind = pods.kindOf(spec), framework = kind.container;
  local file = if framework == 'tensorflow' then 'bootstrap.py' else 'distributed.py';
  assert std.member(['tensorflow', 'pytorch', 'jax'], framework) :
         '`code.entrypoint` starts TensorFlow, PyTorch or JAX, and cannot start this %s; fix: Use `command`.' % kind.name;
  assert std.objectHas(runtime, file) : 'runtime needs the text of ' + file;
  pods.patchTrainer(roles, {
    command: ['python3', '-u', script.runtimeFolder + '/' + file]
             + (if framework == 'tensorflow' then [] else [framework]) + [script.operand(entrypoint)],
  }));

local options = {
  files: {},
  git: null,
  revision: 'HEAD',
  secret: null,
  path: null,
  entrypoint: null,
  requirements: [],
  runtime: {},
};

{
  // `settings` has the fields of a job file's `code`, but with the files already read:
  //   files: by path, a text, or { text or base64, executable }.
  //   git, revision, secret: a repository to clone instead.
  //   path: the folder to work in and import from; within the files or the clone, if relative.
  //   entrypoint: 'module:function', for `roles`; by default every role.
  //   requirements: a list for pip, or the path of a requirements file.
  //   runtime: by name, the texts of tfgen/runtime/bootstrap.py for an entrypoint, with
  //     distributed.py under PyTorch or JAX, and of install.py for requirements.
  code(settings, roles=null)::
    local given = options + values.compact(settings);
    local hasSource = std.length(given.files) > 0 || given.git != null;
    local root = if hasSource then script.codeFolder;
    local folder = if given.path == null then root else script.within(root, given.path);
    local needing(name, mixin) =
      assert std.objectHas(given.runtime, name) : 'runtime needs the text of ' + name;
      mixin;
    values.all([
      shipped(given.files, given.runtime),
      if given.git != null then git.clone(given.git, given.revision, given.secret),
      if folder != null then workingIn(folder),
      if given.entrypoint != null then needing('bootstrap.py', starting(given.entrypoint, given.runtime, roles)),
      if given.requirements != [] then needing('install.py', installing(given.requirements, if root == null then folder else root)),
    ]),
}
