{ image: 'registry.example.com/flowers:1.0-gpu' }
