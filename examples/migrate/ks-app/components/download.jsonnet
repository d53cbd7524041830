local parts = import 'flowers/parts.libsonnet';
local k = import 'k.libsonnet';
local params = std.extVar('__ksonnet/params').components.download;

k.core.v1.list.new([
  parts.job('download-' + name, params, 'busybox:1.36', ['wget', '-P', params.mountPath, params.urls[name]])
  for name in std.objectFields(params.urls)
])
