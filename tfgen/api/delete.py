"""`tfgen.delete`"""

from pathlib import Path
from typing import TYPE_CHECKING

from tfgen.api.jobs import JobStatus, Name, located
from tfgen.api.reporting import as_tfgen_errors
from tfgen.api.submit import objects_to_submit
from tfgen.cluster.deleting import Deletion as Deletion
from tfgen.cluster.deleting import delete_jobs, delete_objects
from tfgen.cluster.launcher import connect_for
from tfgen.cluster.records import label_run
from tfgen.findings import TfgenError
from tfgen.workloads.naming import for_run
from tfgen.workloads.objects import Notify, to_stderr
from tfgen.workloads.results import JobResult

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tfgen.build import Input, Settings
    from tfgen.documents import StrPath


def delete(
    target: "Name | Input",
    *,
    run_id: str | int | None = None,
    namespace: str | None = None,
    context: str | None = None,
    overlays: "Sequence[Input]" = (),
    settings: "Settings" = (),
    root: "StrPath | None" = None,
    api: str | None = None,
    report: Notify = to_stderr,
) -> Deletion:
    """Deletes a job or a sweep with its steps, code and TensorBoard, and never a claim.

    `target` is a name, or what was given to `submit`, with the same run id and options.
    """
    with as_tfgen_errors():
        if isinstance(target, JobResult | JobStatus) or (
            isinstance(target, str) and not _is_path(target)
        ):
            if run_id is not None or overlays or settings or api:
                raise TfgenError(
                    "a run id, overlays, settings and an API go with a file, not with a name\n"
                    "  fix: Give the file, or the whole name as `tfgen list` shows it."
                )
            cluster, run = located(target, namespace, context, report)
            deletion = delete_jobs(cluster, run.jobs + run.steps)
        else:
            run_id = None if run_id is None else str(run_id)
            given = objects_to_submit([target], overlays, settings, root, api, lambda _: None)
            label_run(given, objects := for_run(given, run_id), {"runId": run_id})
            deletion = delete_objects(connect_for(objects, namespace, context, report), objects)
    for title, reason in deletion.kept.items():
        report(f"{title}: stays, as {reason}")
    if not deletion.deleted:
        report("nothing was there to delete; `tfgen list` shows the names, with their run ids")
    return deletion


def _is_path(text: str) -> bool:
    """A job's folder often has the job's name, so a folder is written `./mnist` or `mnist/`."""
    is_spelt_so = text.startswith((".", "/")) or text.endswith(("/", ".yaml", ".yml", ".json"))
    return (
        text == "-" or is_spelt_so or Path(text).is_file() or ("/" in text and Path(text).is_dir())
    )
