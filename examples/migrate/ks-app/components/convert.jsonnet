local parts = import 'flowers/parts.libsonnet';
local k = import 'k.libsonnet';
local params = std.extVar('__ksonnet/params').components.convert;

k.core.v1.list.new(
  parts.job('convert', params, params.image, ['python', 'convert.py', '--shards=' + params.shards])
)
