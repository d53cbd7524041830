// Where a job's `code` is in its pods, and how text gets into their commands.
local values = import 'values.libsonnet';

{
  codeVolume:: 'tfgen-code',
  codeFolder:: '/tfgen/code',
  runtimeFolder:: '/tfgen/runtime',
  packagesFolder:: '/tfgen/packages',
  installer:: ['python3', $.runtimeFolder + '/install.py', $.packagesFolder],

  // The start of the container's command that installs requirements; empty if it installs none.
  installation(container)::
    local command = values.get(container, 'command', []);
    if command[:std.length($.installer)] == $.installer then command[:std.find('--', command)[0] + 1] else [],

  // Kubernetes expands $(NAME) in commands and variables, and turns $$ into $.
  literal(text):: std.strReplace(text, '$', '$$'),

  operand(text)::
    assert !std.startsWith(text, '-') : text + ' would be taken for an option';
    $.literal(text),

  within(folder, path)::
    if folder == null || std.startsWith(path, '/') then path
    else std.join('/', [folder] + [part for part in std.split(path, '/') if part != '' && part != '.']),
}
