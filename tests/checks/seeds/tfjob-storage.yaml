apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {generateName: ranker-}
spec:
  successPolicy: AllWorkers
  tfReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.example.com/ranker:1.4
              securityContext: {privileged: true}
              resources: {limits: {memory: 1Gi}}
              volumeDevices: [{name: raw, devicePath: /dev/xvda}]
              volumeMounts:
                - {name: data, mountPath: /data, subPath: train}
                - {name: shm, mountPath: /dev/shm}
                - {name: host, mountPath: /host, mountPropagation: Bidirectional}
                - {name: nfs, mountPath: /nfs, readOnly: true, recursiveReadOnly: IfPossible}
                - {name: settings, mountPath: /settings, subPathExpr: $(POD)}
                - {name: key, mountPath: /key}
                - {name: facts, mountPath: /facts}
                - {name: mixed, mountPath: /mixed}
                - {name: driver, mountPath: /driver}
                - {name: disk, mountPath: /disk}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: data, readOnly: false}}
            - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
            - {name: host, hostPath: {path: /mnt/disks, type: Directory}}
            - {name: nfs, nfs: {server: files.example.com, path: /exports}}
            - name: settings
              configMap: {name: settings, defaultMode: 0644, items: [{key: a, path: a.txt, mode: 0400}]}
            - {name: key, secret: {secretName: key, optional: true}}
            - name: facts
              downwardAPI:
                items:
                  - {path: labels, fieldRef: {fieldPath: metadata.labels}}
                  - path: cpu
                    resourceFieldRef: {containerName: tensorflow, resource: limits.cpu, divisor: 1m}
            - name: mixed
              projected:
                sources:
                  - serviceAccountToken: {path: token, audience: sts, expirationSeconds: 3600}
                  - configMap: {name: settings, items: [{key: a, path: a}]}
                  - secret: {name: key, items: [{key: b, path: b}]}
            - name: driver
              csi:
                driver: files.csi.example.com
                volumeAttributes: {share: corpus}
                nodePublishSecretRef: {name: key}
            - {name: disk, gcePersistentDisk: {pdName: corpus, partition: 1, readOnly: true}}
            - name: raw
              ephemeral:
                volumeClaimTemplate:
                  metadata: {labels: {team: search}}
                  spec:
                    accessModes: [ReadWriteOnce]
                    volumeMode: Block
                    storageClassName: gp3
                    resources: {requests: {storage: 10Gi}}
