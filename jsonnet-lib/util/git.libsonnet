// An init container that puts one revision of a repository in the code folder.
local storage = import '../mixins/storage.libsonnet';
local merge = import 'merge.libsonnet';
local pods = import 'pods.libsonnet';
local script = import 'script.libsonnet';
local values = import 'values.libsonnet';

local name = 'tfgen-clone';
local secretVolume = 'tfgen-git-secret';
local secretFolder = '/tfgen/git-secret';

// The URL and the revision are its arguments. It may run again on what it left, and the trainer
// may be another user. Some servers give no shallow history, and a shortened commit id can be
// found only in the whole of it.
local program = |||
  set -eu
  umask 0
  git init --quiet
  git config remote.origin.url "$1"
  git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
  commit=FETCH_HEAD
  git fetch --quiet --depth=1 origin "$2" || git fetch --quiet origin "$2" || {
    git fetch --quiet --tags origin
    commit=$2
  }
  git checkout --quiet --force "$commit^0" --
  git submodule --quiet update --init --recursive
  git --no-pager log -1 --format='tfgen: running commit %H'
|||;

local isHttp(url) = std.startsWith(url, 'https://') || std.startsWith(url, 'http://');
local isSsh(url) = std.startsWith(url, 'ssh://') || (std.member(url, ':') && std.findSubstr('://', url) == []);

local passwordHelper =
  '!f() { for key in username password; do value=git; test ! -f %s/$key || read -r value < %s/$key; ' % [secretFolder, secretFolder]
  + 'printf "%s=%s\\n" $key "$value"; done; }; f';

local environment(url, secret) =
  // A submodule on another host gets no password.
  local origin = script.literal(std.join('/', std.split(url, '/')[:3]));
  // The volume belongs to root, whoever clones.
  local settings = [['safe.directory', script.codeFolder]]
                   + if secret != null && isHttp(url) then [['credential.%s.helper' % origin, passwordHelper]] else [];
  local ssh = 'ssh -i %s/ssh-privatekey -o UserKnownHostsFile=%s/known_hosts -o StrictHostKeyChecking=yes' % [secretFolder, secretFolder];
  [{ name: 'GIT_TERMINAL_PROMPT', value: '0' }, { name: 'GIT_CONFIG_COUNT', value: std.toString(std.length(settings)) }]
  + std.flattenArrays(std.mapWithIndex(function(index, setting) [
    { name: 'GIT_CONFIG_KEY_%d' % index, value: setting[0] },
    { name: 'GIT_CONFIG_VALUE_%d' % index, value: setting[1] },
  ], settings))
  + if secret != null && isSsh(url) then [{ name: 'GIT_SSH_COMMAND', value: ssh }] else [];

local container(url, revision, secret, trainer) = {
  name: name,
  image: 'alpine/git:v2.49.1',
  command: ['sh', '-c', program, 'clone', script.operand(url), script.operand(revision)],
  workingDir: script.codeFolder,
  env: environment(url, secret)
       + [each for each in values.get(trainer, 'env', []) if std.endsWith(std.asciiUpper(each.name), '_PROXY')],
  resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '1Gi' } },
  terminationMessagePolicy: 'FallbackToLogsOnError',
  volumeMounts: [{ name: script.codeVolume, mountPath: script.codeFolder }]
                + if secret == null then [] else [{ name: secretVolume, mountPath: secretFolder, readOnly: true }],
};

{
  //   secret: one with `password` and perhaps `username`, or `ssh-privatekey` and `known_hosts`.
  clone(url, revision, secret)::
    storage.volume(script.codeVolume, script.codeFolder, { emptyDir: {} })
    + pods.edit(null, function(template)
      local trainer = pods.trainer(template), old = values.get(template.spec, 'initContainers', []);
      local earlier = [each for each in old if each.name == name];
      local security = values.only((earlier + [trainer])[0], ['securityContext']);
      // ssh runs only as a user that the image knows, and this is its `nobody`.
      local user = if isSsh(url) then { securityContext: { runAsUser: 65534 } } else {};
      local volume = { name: secretVolume } + if secret == null then { '$patch': 'delete' } else { secret: { secretName: secret } };
      merge(template, { spec: { volumes: [volume] } }) + {
        spec+: {
          initContainers: [merge(container(url, revision, secret, trainer) + security, user)]
                          + [each for each in old if each.name != name],
        },
      }),
}
