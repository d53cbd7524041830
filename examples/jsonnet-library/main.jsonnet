// The library without tfgen:  jsonnet -J jsonnet-lib examples/jsonnet-library/main.jsonnet
local tf = import 'tfgen.libsonnet';

tf.list(
  tf.new('mnist', 'registry.example.com/mnist:1.4', { worker: 2, ps: 1 }, namespace='ml')
  + tf.container({ command: ['python', '/app/train.py'] })
  + tf.args({ 'learning-rate': 0.1, epochs: 10 })
  + tf.resources({ cpu: 4, memory: '16Gi' })
  + tf.gpu(1)
  + tf.storage.shared('data', '/data', '100Gi')
  + tf.run.timeout('6h')
)
