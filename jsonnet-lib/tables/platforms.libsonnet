// Node labels and taints by platform. Where several labels are given, a node needs one of them.
local nodes = import '../util/nodes.libsonnet';

local productLabel(type) = { 'nvidia.com/gpu.product': type };

local usual = { gpuOffer(resource):: null, spotAnnotations: {} };

{
  gke: {
    gpuLabels(type):: { 'cloud.google.com/gke-accelerator': type },
    gpuTolerations: [],
    // GKE offers parts of a GPU under the plain name, and tells them apart by a node label.
    gpuOffer(resource)::
      local mig = 'nvidia.com/mig-';
      local labels =
        if std.startsWith(resource, mig) then { 'cloud.google.com/gke-gpu-partition-size': resource[std.length(mig):] }
        else if resource == 'nvidia.com/gpu.shared' then { 'cloud.google.com/gke-gpu-sharing-strategy': 'time-sharing' };
      if labels != null then { resource: 'nvidia.com/gpu', labels: labels },
    // Autopilot adds no spot node for a pod that may not be evicted.
    spotAnnotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': null },
    spotLabels: { 'cloud.google.com/gke-spot': 'true' },
    spotTolerations: [nodes.tolerate('cloud.google.com/gke-spot', 'true')],
  },
  eks: usual {
    // Auto Mode and Karpenter label the model. In a managed node group only the instance type tells it.
    gpuLabels(type)::
      if std.member(type, '.') then { 'node.kubernetes.io/instance-type': type }
      else { 'eks.amazonaws.com/instance-gpu-name': type, 'karpenter.k8s.aws/instance-gpu-name': type },
    gpuTolerations: [],
    // Managed node groups and Karpenter.
    spotLabels: { 'eks.amazonaws.com/capacityType': 'SPOT', 'karpenter.sh/capacity-type': 'spot' },
    spotTolerations: [],
  },
  aks: usual {
    // AKS labels only the vendor, so a model is chosen by its VM size.
    gpuLabels(type)::
      if type == 'nvidia' then { 'kubernetes.azure.com/accelerator': type }
      else if std.startsWith(type, 'Standard_') then { 'node.kubernetes.io/instance-type': type }
      else productLabel(type),
    gpuTolerations: [nodes.tolerate('sku', 'gpu')],
    spotLabels: {
      'kubernetes.azure.com/priority': 'spot',
      'kubernetes.azure.com/scalesetpriority': 'spot',
    },
    spotTolerations: [nodes.tolerate('kubernetes.azure.com/scalesetpriority', 'spot')],
  },
  generic: usual {
    gpuLabels:: productLabel,
    gpuTolerations: [],
    spotLabels: $.gke.spotLabels + $.eks.spotLabels + $.aks.spotLabels,
    spotTolerations: $.gke.spotTolerations + $.aks.spotTolerations,
  },
}
