(import 'base.libsonnet') + {
  claim+: { spec+: { storageClassName: 'nfs' } },
}
