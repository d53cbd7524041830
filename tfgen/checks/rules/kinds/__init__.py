"""Jobs other than the TFJob. These rules are loaded only when the input has one."""

from tfgen.checks.rules.kinds import (
    hosts,
    initializers,
    jobset_admission,
    jobset_behaviour,
    mpi_ssh,
    mpijob,
    mpirun,
    operator,
    pytorch,
    runtimes,
    torchrun,
    torchtune,
    trainjob,
    variables,
)

__all__ = [
    "hosts",
    "initializers",
    "jobset_admission",
    "jobset_behaviour",
    "mpi_ssh",
    "mpijob",
    "mpirun",
    "operator",
    "pytorch",
    "runtimes",
    "torchrun",
    "torchtune",
    "trainjob",
    "variables",
]
