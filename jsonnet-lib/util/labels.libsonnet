// Which of a job's labels its pods and companions have too.
local pods = import 'pods.libsonnet';
local values = import 'values.libsonnet';

// These tell a controller or a GitOps tool about the job itself.
local forJobOnly = [
  'tfgen.dev/',
  'sweep.tfgen.dev/',
  'kueue.x-k8s.io/',
  'training.kubeflow.org/',
  'kustomize.toolkit.fluxcd.io/',
  'argocd.argoproj.io/',
  'helm.sh/',
  'app.kubernetes.io/instance',
  'app.kubernetes.io/managed-by',
];
local labelsOf(object) = values.dig(object, ['metadata', 'labels'], {});

local relabelled(object, labels) =
  local metadata = values.get(object, 'metadata', {}), all = values.compact(labelsOf(object) + labels);
  values.without(object, ['metadata'])
  + values.filled({ metadata: values.without(metadata, ['labels']) + values.filled({ labels: all }) });

{
  passedOn(labels):: {
    [key]: labels[key]
    for key in std.objectFields(labels)
    if !values.some([std.startsWith(key, prefix) for prefix in forJobOnly])
  },

  // The labels that the job shares with these pod templates.
  sharedWith(templates, job)::
    local own = $.passedOn(labelsOf(job));
    {
      [key]: own[key]
      for key in std.objectFields(own)
      if values.every([values.get(labelsOf(each), key) == own[key] for each in templates])
    },

  shared(job)::
    if labelsOf(job) == {} then {}
    else $.sharedWith([role.template for role in std.objectValues(pods.specs(job.spec))], job),

  // The object with these labels set or, where the value is null, removed.
  on(object, labels):: if labels == {} then object else relabelled(object, labels),

  // The same for a volume, if each pod gets a claim for it.
  onVolume(volume, labels)::
    if values.dig(volume, ['ephemeral', 'volumeClaimTemplate']) == null then volume
    else volume { ephemeral+: { volumeClaimTemplate: $.on(super.volumeClaimTemplate, labels) } },

  onPod(template, labels)::
    local volumes = values.get(template.spec, 'volumes');
    $.on(template, labels) + if volumes == null then {} else { spec+: { volumes: [$.onVolume(each, labels) for each in volumes] } },
}
