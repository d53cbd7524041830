"""`tfgen.run`: a job as processes on this machine."""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from tfgen.api.reporting import reported
from tfgen.api.submit import objects_to_submit, seconds
from tfgen.build import Input, Settings
from tfgen.checks.cluster_facts import CLUSTER_RULES
from tfgen.documents import StrPath
from tfgen.findings import TfgenError
from tfgen.local.machine import Machine
from tfgen.local.preflight import differences, require_runnable
from tfgen.local.runner import LocalRunner
from tfgen.phrases import quoted
from tfgen.workloads.naming import for_run
from tfgen.workloads.objects import to_stderr
from tfgen.workloads.results import Outcome
from tfgen.workloads.sequence import check_run, run_in_order


def run(
    *files: Input,
    mounts: Mapping[str, StrPath] | None = None,
    python: StrPath | None = None,
    timeout: float | str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    overlays: Sequence[Input] = (),
    settings: Settings = (),
    root: StrPath | None = None,
    report: Callable[[str], None] = to_stderr,
    colour: bool = False,
) -> Outcome:
    """Runs what `generate` gives as local processes, and ends as `submit(wait=True)` does.

    `mounts` maps paths in the pods to folders. `python` stands for the image, and is by default
    the one that runs this. `report` receives notes and the pods' logs, a line at a time.
    """
    if os.name != "posix":
        raise TfgenError("a local run needs Linux or macOS\n  fix: On Windows, run it in WSL.")
    limit, places = seconds(timeout), _places(mounts or {})
    objects = objects_to_submit(
        files, overlays, settings, root, "tfjob", report, wait=True, inapplicable=CLUSTER_RULES
    )
    folder = Path(tempfile.mkdtemp(prefix="tfgen-run-"))
    try:
        with reported(report) as (tell, progress):
            objects = for_run(objects, None)
            check_run(objects, True, maximize, minimize)
            machine = Machine(objects, os.fspath(python or sys.executable), places, folder)
            require_runnable(objects, machine)
            for line in differences(objects, machine):
                tell(f"note: {line}")
            with closing(LocalRunner(objects, machine, limit, tell, colour)) as runner:
                return run_in_order(
                    objects,
                    runner,
                    maximize=maximize,
                    minimize=minimize,
                    report=tell,
                    progress=progress,
                )
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if the run was refused, and so left nothing there


def _places(mounts: Mapping[str, StrPath]) -> dict[str, Path]:
    if not isinstance(mounts, Mapping) or not all(
        isinstance(folder, str | os.PathLike) for folder in mounts.values()
    ):
        raise TfgenError('`mounts` maps paths in the pods to folders, as in {"/data": "./data"}')
    for path in mounts:
        if not (isinstance(path, str) and path.startswith("/") and path.strip("/")):
            raise TfgenError(f"{quoted(path)} is not a folder in a pod, such as `/data`")
    return {
        os.path.normpath(path): Path(folder).expanduser().absolute()
        for path, folder in mounts.items()
    }
