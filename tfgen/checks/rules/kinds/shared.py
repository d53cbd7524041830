"""Rules that several kinds extend."""

from tfgen.findings import declare_rule

SETTING_IGNORED = declare_rule(
    "setting-ignored",
    "warning",
    reason="The cluster admits the field, but the controller does not act on it here.",
    fix="Remove it.",
).id
INVALID_REPLICAS = declare_rule(
    "invalid-replicas",
    "error",
    reason="A PyTorchJob's or XGBoostJob's `Master`, an MPIJob's `Launcher` and a runtime's "
    "labelled roles have one replica. A PyTorchJob's or MPIJob's `Worker` has one or more.",
    fix="Set `replicas: 1`.",
).id
NO_MAIN_CONTAINER = declare_rule(
    "no-main-container",
    "error",
    reason="The controller finds the container that trains by its name: `pytorch`, `jax`, "
    "`xgboost`, `paddle`, a runtime's `node`, or an MPIJob's `mainContainer`.",
    fix="Rename the container.",
).id
MISSING_ROLE = declare_rule(
    "missing-role",
    "error",
    reason="An XGBoostJob needs a `Master`, an MPIJob a `Launcher`, an elastic PyTorchJob a "
    "`Worker`, and an MPI runtime of several nodes both `launcher` and `node`.",
    fix="Add the role.",
).id
