// Argo CD's sync waves. It starts a wave when everything in the earlier ones is healthy.
local values = import 'values.libsonnet';

local key = 'argocd.argoproj.io/sync-wave';

{
  annotation(wave):: { [key]: std.toString(wave) },

  // Argo CD takes anything but a whole number for 0.
  of(metadata)::
    local text = std.toString(values.dig(metadata, ['annotations', key], 0));
    local digits = if std.startsWith(text, '-') then text[1:] else text;
    if digits != '' && std.stripChars(digits, '0123456789') == '' then std.parseInt(text) else 0,

  // The object in this wave, unless it names an earlier one.
  joining(wave, object)::
    local own = values.get(object.metadata, 'annotations', {});
    if key in own && $.of(object.metadata) <= wave then object
    else object { metadata+: { annotations: own + $.annotation(wave) } },
}
