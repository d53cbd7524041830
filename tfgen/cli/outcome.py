"""How `submit --wait` and `run` print a run's outputs."""

import json
from collections.abc import Callable

from tfgen.api.reporting import JobFailedError
from tfgen.cli.terminal import print_output
from tfgen.workloads.results import Outcome


def print_outcome(run: Callable[[], Outcome]) -> None:
    """A run that fails still prints the outputs that it has."""
    try:
        outcome = run()
    except JobFailedError as error:
        if error.outcome and error.outcome.outputs:
            print_output(json.dumps(error.outcome.outputs) + "\n")
        raise
    print_output(json.dumps(outcome.outputs) + "\n")
