local parts = import 'flowers/parts.libsonnet';
local k = import 'k.libsonnet';
local params = std.extVar('__ksonnet/params').components.unpack;

local untar(name) = ['tar', '-xzf', '%s/%s.tar.gz' % [params.mountPath, name], '-C', params.mountPath];

std.prune(k.core.v1.list.new([
  parts.job('unpack-' + name, params, 'busybox:1.36', untar(name))
  for name in params.archives
]))
