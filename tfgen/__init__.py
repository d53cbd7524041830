"""Generate, validate and migrate Kubeflow TFJobs.

The names exported here are the public API. Each is imported on first use, so that a command
loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tfgen.version import __version__

if TYPE_CHECKING:
    from tfgen.api.delete import Deletion as Deletion
    from tfgen.api.delete import delete as delete
    from tfgen.api.diff import Change as Change
    from tfgen.api.diff import Diff as Diff
    from tfgen.api.diff import diff as diff
    from tfgen.api.generate import Manifests as Manifests
    from tfgen.api.generate import generate as generate
    from tfgen.api.import_job import ImportedJob as ImportedJob
    from tfgen.api.import_job import import_job as import_job
    from tfgen.api.jobs import JobStatus as JobStatus
    from tfgen.api.jobs import list_jobs as list_jobs
    from tfgen.api.jobs import logs as logs
    from tfgen.api.jobs import results as results
    from tfgen.api.jobs import status as status
    from tfgen.api.migrate import MigratedFile as MigratedFile
    from tfgen.api.migrate import migrate_files as migrate_files
    from tfgen.api.pipeline import Pipeline as Pipeline
    from tfgen.api.pipeline import pipeline as pipeline
    from tfgen.api.run import run as run
    from tfgen.api.snapshot import cluster_snapshot as cluster_snapshot
    from tfgen.api.submit import JobFailedError as JobFailedError
    from tfgen.api.submit import JobResult as JobResult
    from tfgen.api.submit import Outcome as Outcome
    from tfgen.api.submit import submit as submit
    from tfgen.api.submit import wait as wait
    from tfgen.api.validate import validate as validate
    from tfgen.checks.reports import Report as Report
    from tfgen.findings import Finding as Finding
    from tfgen.findings import InputError as InputError
    from tfgen.findings import TfgenError as TfgenError

_HOMES = {
    "tfgen.api.generate": ("generate", "Manifests"),
    "tfgen.api.validate": ("validate", "Report"),
    "tfgen.api.diff": ("diff", "Diff", "Change"),
    "tfgen.api.migrate": ("migrate_files", "MigratedFile"),
    "tfgen.api.import_job": ("import_job", "ImportedJob"),
    "tfgen.api.pipeline": ("pipeline", "Pipeline"),
    "tfgen.api.run": ("run",),
    "tfgen.api.submit": ("submit", "wait", "Outcome", "JobResult", "JobFailedError"),
    "tfgen.api.jobs": ("list_jobs", "status", "logs", "results", "JobStatus"),
    "tfgen.api.delete": ("delete", "Deletion"),
    "tfgen.api.snapshot": ("cluster_snapshot",),
    "tfgen.findings": ("Finding", "InputError", "TfgenError"),
}

if not TYPE_CHECKING:
    __all__ = ["__version__", *(name for names in _HOMES.values() for name in names)]

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'tfgen' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
