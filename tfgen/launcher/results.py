"""Where the first release defined these two, and so where its pickles look for them."""

from tfgen.workloads.results import JobResult, Outcome

__all__ = ["JobResult", "Outcome"]
