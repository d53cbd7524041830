-- The health of a TFJob, for resource.customizations.health.kubeflow.org_TFJob in argocd-cm.
local holds = {}
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  if condition.status == "True" then
    holds[condition.type] = condition
  end
end

-- A job can be both Failed and Succeeded, so the order matters.
local verdicts = {
  { "Failed", "Degraded" },
  { "Succeeded", "Healthy" },
  { "Suspended", "Suspended" },
  { "Restarting", "Progressing" },
  { "Running", "Progressing" },
}
for _, verdict in ipairs(verdicts) do
  local condition = holds[verdict[1]]
  if condition ~= nil then
    return { status = verdict[2], message = condition.message or verdict[1] }
  end
end
return { status = "Progressing", message = "Waiting for the job to start" }
