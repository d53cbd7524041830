{
  global: { claim: 'flowers-data', mountPath: '/data' },
  components: {
    claim: { size: '20Gi' },
    download: {
      urls: {
        photos: 'https://data.example.com/flowers/photos.tar.gz',
        labels: 'https://data.example.com/flowers/labels.tar.gz',
      },
    },
    unpack: { archives: ['photos', 'labels'] },
    convert: { image: 'registry.example.com/flowers:1.0', shards: 8 },
    train: {
      name: 'flowers',
      image: 'registry.example.com/flowers:1.0',
      numGpu: 0,
      numPs: 1,
      numWorkers: 1,
      steps: 1000,
    },
  },
}
