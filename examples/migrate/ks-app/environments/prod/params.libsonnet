local globals = import 'globals.libsonnet';
local components = std.extVar('__ksonnet/params').components {
  claim+: { size: '500Gi' },
  train+: { numGpu: 1, numWorkers: 4, steps: 200000 },
};

{ components: { [name]: components[name] + globals for name in std.objectFields(components) } }
