"""What a migration reports. Warnings are its notes; errors stop it."""

from tfgen.findings import declare_rule

DEFAULT_WRITTEN = declare_rule(
    "migrate-default-written",
    "warning",
    reason="A default differs between the two API versions, so the value that applied is "
    "written out.",
    fix="Keep it, unless you want the other behaviour.",
)
FIELD_DROPPED = declare_rule(
    "migrate-field-dropped",
    "warning",
    reason="The target API version has no such field, or ignores it.",
    fix="Nothing is needed, unless another tool of yours reads the field.",
)
REWRITTEN = declare_rule(
    "migrate-rewritten",
    "warning",
    reason="The target API version spells the same thing in another way, or in another place.",
    fix="Nothing is needed, unless a patch or script of yours names the old form.",
)
BEHAVIOUR_CHANGED = declare_rule(
    "migrate-behaviour-changed",
    "warning",
    reason="Today's operator acts differently, and no field brings the old behaviour back.",
    fix="Check that the training program does not rely on the old behaviour.",
)
NEEDS_DECISION = declare_rule(
    "migrate-needs-decision",
    "error",
    reason="The job can be carried over in several ways that behave differently.",
    fix="Edit the manifest to say which you mean, and migrate again.",
)
UNKNOWN_API = declare_rule(
    "migrate-unknown-api",
    "error",
    reason="Other vendors reuse the kind TFJob, with fields and defaults of their own.",
    fix="If the job uses nothing of that vendor's, set `apiVersion: kubeflow.org/v1` and migrate "
    "again.",
)
NOT_IN_TARGET = declare_rule(
    "migrate-not-in-target",
    "error",
    reason="An old operator stores the fields that it does not know, and ignores them.",
    fix="Remove the field, or choose a later version.",
)
JOB_LEFT = declare_rule(
    "migrate-job-left",
    "warning",
    reason="The job is not in the API that was asked for, and `migrate` does not change it.",
    fix="Rewrite it by hand, or keep the controller that runs it.",
)
NOT_EDITABLE = declare_rule(
    "migrate-not-editable",
    "error",
    reason="Edited text is read back, and is used only if it holds exactly the migrated job.",
    fix="Write this part as plain `key: value` YAML, and migrate again.",
)
