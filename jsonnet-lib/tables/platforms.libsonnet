// Node labels and taints by platform. Where several labels are given, a node needs one of them.
local nodes = import '../util/nodes.libsonnet';

local productLabel(type) = { 'nvidia.com/gpu.product': type };

{
  gke: {
    gpuLabels(type):: { 'cloud.google.com/gke-accelerator': type },
    gpuTolerations: [],
    spotLabels: { 'cloud.google.com/gke-spot': 'true' },
    spotTolerations: [nodes.tolerate('cloud.google.com/gke-spot', 'true')],
  },
  eks: {
    // Auto Mode and Karpenter.
    gpuLabels(type):: {
      'eks.amazonaws.com/instance-gpu-name': type,
      'karpenter.k8s.aws/instance-gpu-name': type,
    },
    gpuTolerations: [],
    // Managed node groups and Karpenter.
    spotLabels: { 'eks.amazonaws.com/capacityType': 'SPOT', 'karpenter.sh/capacity-type': 'spot' },
    spotTolerations: [],
  },
  aks: {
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
  generic: {
    gpuLabels:: productLabel,
    gpuTolerations: [],
    spotLabels: $.gke.spotLabels + $.eks.spotLabels + $.aks.spotLabels,
    spotTolerations: $.gke.spotTolerations + $.aks.spotTolerations,
  },
}
