"""Gathers findings along the build path, and decides whether an error ends it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tfgen.findings import Finding, InputError, raise_on_errors


class Errors:
    """A build stops after the first stage that has an error. `validate` keeps going."""

    def __init__(self, *, keep_going: bool = False) -> None:
        self.keep_going = keep_going
        self.findings: list[Finding] = []
        # What was left out because of an error, such as {"unreadable file": 2}.
        self.skipped = Counter[str]()

    @contextmanager
    def collecting(self, skipped: str | None = None) -> Iterator[None]:
        """Records the block's InputError, so that one bad file does not hide the next."""
        try:
            yield
        except InputError as error:
            self.findings += error.findings
            self.skipped.update([skipped] if skipped else [])

    def end_stage(self) -> None:
        if not self.keep_going:
            raise_on_errors(self.findings)
