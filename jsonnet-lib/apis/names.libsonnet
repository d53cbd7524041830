// JobSet's labels and host names. A `role` is { name, count, spec, hasJobForEachPod }.
{
  nameLabel:: 'jobset.sigs.k8s.io/jobset-name',
  roleLabel:: 'jobset.sigs.k8s.io/replicatedjob-name',

  // The label, which is also an annotation, that holds a pod's index in its role.
  indexKey(role):: if role.hasJobForEachPod then 'jobset.sigs.k8s.io/job-index' else 'batch.kubernetes.io/job-completion-index',

  labelPath(label):: "metadata.labels['%s']" % label,

  host(job, role, index):: (if role.hasJobForEachPod then '%s-%s-%s-0.%s' else '%s-%s-0-%s.%s') % [job, role.name, index, job],
}
