"""Jobs other than the TFJob. These rules are loaded only when the input has one."""

from tfgen.checks.rules.kinds import (
    fabrics,
    jobset_admission,
    jobset_behaviour,
    mpi,
    mpijob,
    operator,
    pytorch,
    runtimes,
    torchtune,
    trainjob,
    variables,
)

__all__ = [
    "fabrics",
    "jobset_admission",
    "jobset_behaviour",
    "mpi",
    "mpijob",
    "operator",
    "pytorch",
    "runtimes",
    "torchtune",
    "trainjob",
    "variables",
]
