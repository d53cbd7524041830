"""The faults that a job file or an overlay can have."""

from tfgen.findings import declare_rule

UNKNOWN_SETTING = declare_rule(
    "unknown-setting",
    "error",
    reason="A job file has no such field, so the value would be ignored.",
    fix="Correct the name, or remove the field.",
)
MISSING_SETTING = declare_rule(
    "missing-setting",
    "error",
    reason="The job, or one of its features, cannot be built without this field.",
    fix="Add the field.",
)
INVALID_SETTING = declare_rule(
    "invalid-setting",
    "error",
    reason="The value has the wrong type or form for its field in the job file.",
    fix="Correct the value; `tfgen explain FIELD` shows an example.",
)
CONFLICTING_SETTINGS = declare_rule(
    "conflicting-settings",
    "error",
    reason="Each of these fields is valid alone, but the job cannot obey both.",
    fix="Remove one of them.",
)
TPU_WITHOUT_TENSORFLOW = declare_rule(
    "tpu-without-tensorflow",
    "warning",
    reason="Google's training guide lists no TensorFlow support for TPU v6e and later.",
    fix="Use v4, v5e or v5p, unless your image is known to work on this generation.",
)
SWEEP_SHARES_DISK = declare_rule(
    "sweep-shares-disk",
    "warning",
    reason="The jobs of a sweep share their claims, and a ReadWriteOnce disk attaches to one "
    "node. Jobs that land elsewhere wait for it while their deadlines run.",
    fix="Use a `shared`, `bucket` or `per-replica` volume.",
)
GANG_MAY_STRAND_GPUS = declare_rule(
    "gang-may-strand-gpus",
    "warning",
    reason="In a gang no pod can wait for another, so a pod without GPUs may choose a node "
    "without any for the whole of a single-node job.",
    fix="Set `gpu.type` or `scheduling.nodeSelector`, which then binds every role.",
)
TINY_SIZE = declare_rule(
    "tiny-size",
    "warning",
    reason="A size with no unit is in bytes, and `m` means thousandths of a byte.",
    fix="Use the unit `Mi` or `Gi`.",
)
OVERRIDDEN_SETTING = declare_rule(
    "overridden-setting",
    "warning",
    reason="Another setting of the job takes this one's place, so it has no effect.",
    fix="Remove one of the two.",
)
ENTRYPOINT_ROLES = declare_rule(
    "entrypoint-roles",
    "warning",
    reason="`ctx.strategy()` picks a strategy by the job's roles, and none trains with these.",
    fix="Change the roles, or make your own strategy.",
)
CODE_SYNTAX = declare_rule(
    "code-syntax",
    "error",
    reason="The job starts or imports this file, and Python would stop at it.",
    fix="Correct the line. If the image has a newer Python than tfgen, silence this rule.",
)
MISSING_FUNCTION = declare_rule(
    "missing-function",
    "error",
    reason="`code.entrypoint` names a function that its module neither defines nor imports.",
    fix="Correct the name after the colon, or define the function at the top of the module.",
)
MODULE_NOT_SHIPPED = declare_rule(
    "module-not-shipped",
    "warning",
    reason="The module is beside the code on this machine, but the pod has only `code.files` and "
    "the image.",
    fix="Add it to `code.files`, by name if `.gitignore` or `code.exclude` leaves it out.",
)
MISSPELT_PARAMETER = declare_rule(
    "misspelt-parameter",
    "warning",
    reason="Only declared parameters are replaced, so this text reaches the container as it is.",
    fix="Correct the name, or declare it under `parameters`.",
)
UNUSED_OVERLAY = declare_rule(
    "unused-overlay",
    "warning",
    reason="The overlay's `target` matches no job, so it changes nothing.",
    fix="Correct the name or the labels under `target`.",
)
