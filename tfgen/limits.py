"""Bounds on input, far above real use: GitOps servers render what other people wrote."""

from tfgen.findings import Finding, Location, declare_rule

MAX_INPUT_BYTES = 64 * 2**20
MAX_NESTING = 100
# Values that the aliases of one file may add; 64 characters of text count as one value.
MAX_ALIAS_EXPANSION = 1_000_000
MAX_JOBS = 20_000
# Of a job's `env`, and of a list in its `podTemplate`.
MAX_ENTRIES = 1_000
# Volumes of a job, and overlays on its `podTemplate`: each is a mixin, and deepens the stack.
MAX_PARTS = 50
# For one evaluation of jsonnet that a user wrote.
MAX_JSONNET_SECONDS = 45
MAX_JSONNET_BYTES = 480 * 2**20

LIMIT_EXCEEDED = declare_rule(
    "limit-exceeded",
    "error",
    reason="Input size, nesting, alias expansion and the number of jobs are bounded, so that "
    "one file cannot exhaust the server that renders it.",
    fix="Split the input into smaller parts.",
)


def too_deep(location: Location) -> Finding:
    message = f"values are nested more than {MAX_NESTING} levels deep"
    return LIMIT_EXCEEDED.at(location, message, "Flatten the document.")
