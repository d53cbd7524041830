"""Settings for tfgen as a process of its own, which a library must not impose on its caller."""

import atexit
import gc
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TextIO

from tfgen.parallel import MAY_FORK, WHILE_RENDERING
from tfgen.progress import JOBS_ENDED, LISTENER

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30
_CLEAR_LINE = "\r\x1b[K"


def prepare_process() -> None:
    # Manifests are millions of objects with no cycles, which the collector would scan in vain.
    gc.set_threshold(500_000, 50, 1000)
    atexit.register(gc.freeze)
    MAY_FORK.set(True)
    # Loading the rules takes as long as rendering a job, which they will then check.
    WHILE_RENDERING.set(lambda: import_module("tfgen.checks.checker"))
    if sys.stderr is None:  # started with `2>&-`
        sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 (open until exit)
    if sys.stderr.isatty():
        LISTENER.set(ProgressLine(sys.stderr))


class ProgressLine:
    """One line that appears once the work proves long, and leaves nothing behind."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream = stream
        self._clock = clock
        self._next_draw = clock() + _QUIET_SECONDS
        self._is_shown = False

    def __call__(self, activity: str, done: int, total: int | None) -> None:
        if not activity and self._is_shown:
            self._show("")
        elif activity == JOBS_ENDED and total:
            # The next change may be hours away, so none is skipped.
            bar = ("#" * (done * _BAR_WIDTH // total)).ljust(_BAR_WIDTH, "-")
            self._show(f"[{bar}] {done:,} of {total:,} {activity}")
        elif activity and self._clock() >= self._next_draw:
            self._next_draw = self._clock() + _REDRAW_SECONDS
            self._show(f"{activity} {done:,}" + (f" of {total:,}" if total else ""))

    def _show(self, text: str) -> None:
        self._is_shown = bool(text)
        self._stream.write(_CLEAR_LINE + text)
        self._stream.flush()
