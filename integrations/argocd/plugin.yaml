# Argo CD's config management plugin. It has no `discover`, so an Application asks for it by name.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: tfgen
spec:
  generate:
    command: [tfgen, argocd]
  parameters:
    static:
    - name: files
      title: Job files
      tooltip: Files, folders or globs. By default the Application's whole folder.
      collectionType: array
    - name: overlays
      title: Overlays
      tooltip: Names of shipped overlays, or paths of TFJobOverlay files, in order.
      collectionType: array
    - name: set
      title: Settings
      tooltip: Field paths and values, as for --set.
      collectionType: map
    - name: api
      title: API
      tooltip: tfjob, jobset or trainjob.
      string: tfjob
