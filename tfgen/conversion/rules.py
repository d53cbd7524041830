"""The findings of a conversion to JobSet or TrainJob."""

from tfgen.findings import declare_rule

NOT_CONVERTIBLE = declare_rule(
    "jobset-not-convertible",
    "error",
    reason="Each pod of a JobSet is told its place in the job, so the conversion needs a whole "
    "kubeflow.org/v1 job with fixed counts and a role that decides its success.",
    fix="Correct the job, or keep its kind.",
)
NAME_TOO_LONG = declare_rule(
    "jobset-name-too-long",
    "error",
    reason="JobSet names pods `<job>-<role>-0-<index>-xxxxx` and refuses a job for which that "
    "passes 63 characters, which allows 8 fewer than a TFJob.",
    fix="Shorten the job's name.",
)
DIFFERS = declare_rule(
    "jobset-differs",
    "warning",
    reason="The setting has no exact equivalent in a JobSet or TrainJob.",
    fix="Check that the difference does not matter to this job.",
)
OPERATOR_REFERENCE = declare_rule(
    "jobset-stale-reference",
    "warning",
    reason="The training operator's pod labels and host names do not exist under JobSet, and "
    "this use of one could not be translated.",
    fix="Use the pod labels jobset.sigs.k8s.io/jobset-name, jobset.sigs.k8s.io/replicatedjob-name "
    "and batch.kubernetes.io/job-completion-index.",
)
KIND_STAYS = declare_rule(
    "jobset-kind-stays",
    "warning",
    reason="Only TFJobs, PyTorchJobs and JAXJobs are converted, so this job still needs its "
    "operator.",
    fix="Keep that operator, or write the JobSet by hand.",
)
EMBEDDED = declare_rule(
    "jobset-embedded-tfjob",
    "warning",
    reason="A job inside a workflow or an experiment is not converted, because the step's "
    "conditions, queries and permissions would all have to change with it.",
    fix="Write the step anew with `tfgen pipeline --api`.",
)
