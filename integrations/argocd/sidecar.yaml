# A patch for Argo CD's own installation. Name the image that you built from the Containerfile.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
      - name: tfgen
        image: registry.example.com/tfgen-argocd:0.1.0
        command: [/var/run/argocd/argocd-cmp-server]
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: tfgen-tmp, mountPath: /tmp}
      volumes:
      # Not the server's own /tmp, which holds every repository.
      - {name: tfgen-tmp, emptyDir: {}}
