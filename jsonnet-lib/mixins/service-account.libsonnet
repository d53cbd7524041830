// Identity, always on the training pods.
local merge = import '../util/merge.libsonnet';
local pods = import '../util/pods.libsonnet';
local values = import '../util/values.libsonnet';
local naming = import 'naming.libsonnet';
local storage = import 'storage.libsonnet';

local keyFolder = '/secret/gcp-credentials';

{
  // Runs the pods as an account that exists.
  use(name, roles=null):: pods.patch(roles, { spec: { serviceAccountName: name, serviceAccount: null } }),

  // Creates the account too, bound to at most one cloud identity.
  //   name: by default the account that the pods already use, else the job's name.
  //   gcpServiceAccount: an e-mail address, for GKE Workload Identity.
  //   awsRole: a role's ARN, for IRSA on EKS.
  //   azureClientId, azureTenantId: for Azure Workload Identity.
  create(name=null, gcpServiceAccount=null, awsRole=null, azureClientId=null, azureTenantId=null, roles=null)::
    assert std.length(std.prune([gcpServiceAccount, awsRole, azureClientId])) <= 1 : 'give at most one cloud identity';
    local annotations = values.compact({
      'iam.gke.io/gcp-service-account': gcpServiceAccount,
      'eks.amazonaws.com/role-arn': awsRole,
      'azure.workload.identity/client-id': azureClientId,
      'azure.workload.identity/tenant-id': azureTenantId,
    });
    local nameFor(template, job) =
      local own = values.get(template.spec, 'serviceAccountName', values.get(template.spec, 'serviceAccount', 'default'));
      if name != null then name else if own != 'default' then own else naming.baseName(job);
    // Azure's webhook acts only on pods with this label.
    local azure = if azureClientId == null then {} else { metadata: { labels: { 'azure.workload.identity/use': 'true' } } };
    local chosen(role) = roles == null || std.member(std.map(std.asciiLower, roles), role);
    {
      local specs = pods.specs(super.spec),
      local metadata = super.metadata,
      local job = { metadata: metadata },
      companions+:: {
        ['account/' + account]: {
          apiVersion: 'v1',
          kind: 'ServiceAccount',
          metadata: { name: account } + if annotations == {} then {} else { annotations: annotations },
        }
        for account in std.set([nameFor(specs[key].template, job) for key in std.objectFields(specs) if chosen(pods.roleOf(key, job))])
      },
    } + pods.editWithJob(roles, function(template, job)
      merge(template, azure { spec: { serviceAccountName: nameFor(template, job), serviceAccount: null } })),

  // Mounts a Google service account key, and points Google's clients at it.
  //   secret: the Secret's name.
  //   key: the file in it; by default '<secret>.json'.
  gcpKey(secret, key=null, roles=null)::
    local file = keyFolder + '/' + if key == null then secret + '.json' else key;
    storage.volume('tfgen-gcp-key', keyFolder, { secret: { secretName: secret } }, readOnly=true, roles=roles)
    + pods.patchTrainer(roles, { env: [
      { name: 'CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE', value: file },
      { name: 'GOOGLE_APPLICATION_CREDENTIALS', value: file },
    ] }),
}
