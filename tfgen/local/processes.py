"""A container's process: its lines and its end arrive as events, and nothing outlives it."""

import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

import psutil

from tfgen.local.containers import Command
from tfgen.workloads.results import MESSAGE_BYTES

# Between the request to stop and the kill.
GRACE_SECONDS = 5
_LAST_LINES = 10
# What a container runtime gives a command that it cannot start.
_START_ERROR = 128
# All that a process starts inherits this variable, even a daemon that has lost its parent.
_MARK = "TFGEN_PROCESS"


class Process:
    """`on_line` and `on_exit` are called from other threads, and the exit comes last."""

    def __init__(
        self, command: Command, on_line: Callable[[str], None], on_exit: Callable[[int], None]
    ) -> None:
        self._command, self._on_line, self._on_exit = command, on_line, on_exit
        self._last_lines: deque[str] = deque(maxlen=_LAST_LINES)
        self._popen: subprocess.Popen[str] | None = None
        self._descendants: list[psutil.Process] = []
        self._mark = os.urandom(8).hex()
        self.has_ended = threading.Event()

    def start(self) -> None:
        self._command.message_file.write_bytes(b"")
        try:
            # In a session of its own, Ctrl-C reaches only tfgen, which stops the pods in order.
            self._popen = subprocess.Popen(
                self._command.words,
                cwd=self._command.folder,
                env=self._command.environment | {_MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
        except (OSError, ValueError) as error:  # the second for a NUL in a word or a variable
            cause = error.strerror if isinstance(error, OSError) else error
            self._add_line(f"tfgen: cannot run {self._command.words[0]}: {cause}")
            self._end(_START_ERROR)
        else:
            threading.Thread(target=self._follow, args=[self._popen], daemon=True).start()

    @property
    def message(self) -> str:
        """As much of its termination message as Kubernetes would keep."""
        try:
            return self._command.message_file.read_bytes()[-MESSAGE_BYTES:].decode(errors="replace")
        except OSError:  # unlike a container, a process can remove the file
            return ""

    @property
    def last_words(self) -> list[str]:
        return self.message.splitlines()[:1] or list(self._last_lines)

    def send(self, number: signal.Signals) -> None:
        """To the process and all that it has started, even in other sessions, as torchrun does."""
        if not self._popen:
            return
        if not self.has_ended.is_set():
            with suppress(psutil.Error):
                self._descendants += psutil.Process(self._popen.pid).children(recursive=True)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._popen.pid, number)
        for each in self._descendants if number == signal.SIGKILL else ():
            with suppress(psutil.Error):
                each.kill()

    def _follow(self, popen: "subprocess.Popen[str]") -> None:
        reader = threading.Thread(target=self._read, args=[popen.stdout], daemon=True)
        reader.start()
        status = popen.wait()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(popen.pid, signal.SIGKILL)  # a container ends with its first process
        self._kill_daemons()
        reader.join(GRACE_SECONDS)
        self._end(status if status >= 0 else 128 - status)

    def _kill_daemons(self) -> None:
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                each = psutil.Process(pid)
                if each.environ().get(_MARK) == self._mark:
                    each.kill()

    def _read(self, output: IO[str]) -> None:
        with output:
            for line in output:
                self._add_line(line.removesuffix("\n"))

    def _add_line(self, line: str) -> None:
        self._last_lines.append(line)
        self._on_line(line)

    def _end(self, status: int) -> None:
        self.has_ended.set()
        self._on_exit(status)


def stop(processes: Sequence[Process], patience: float = 0) -> None:
    """Gives them `patience` seconds to end by themselves. An interruption kills them at once."""
    try:
        _wait(processes, patience)
        for process in processes:
            process.send(signal.SIGTERM)
        _wait(processes, GRACE_SECONDS)
    finally:
        for process in processes:
            process.send(signal.SIGKILL)
    _wait(processes, GRACE_SECONDS)


def _wait(processes: Sequence[Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        process.has_ended.wait(max(0, deadline - time.monotonic()))
