"""`tfgen submit`"""

from typing import Any

import click

from tfgen.api.submit import objects_to_submit, seconds, submit
from tfgen.cli.cluster_options import checked_by, cluster_options, run_id_option
from tfgen.cli.options import INPUT_PATH, api_option, job_file_options
from tfgen.cli.outcome import exit_on_signals, print_outcome
from tfgen.cli.terminal import print_output
from tfgen.cluster.permissions import CLUSTER_WIDE_KINDS, rules
from tfgen.documents import Object, to_yaml

_IMPLY_WAIT = ("wait", "timeout", "logs", "maximize", "minimize")


@click.command("submit")
@click.argument("files", nargs=-1, required=True, type=INPUT_PATH, metavar="FILE...")
@click.option("--wait", is_flag=True, help="Wait for the end, and print the outputs as JSON.")
@run_id_option("End the jobs' names in this. The same id reattaches to the same jobs.")
@cluster_options
@click.option("--dry-run", is_flag=True, help="Only ask the server whether it would take the job.")
@click.option("--replace", is_flag=True, help="Delete the job of this name, and train again.")
@click.option(
    "--timeout",
    metavar="DURATION",
    callback=checked_by(seconds),
    help="Wait, and delete a job that takes longer than this, such as 6h. A queued job stays.",
)
@click.option("--logs", is_flag=True, help="Wait, and follow the deciding pod's log.")
@click.option("--maximize", metavar="OUTPUT", help="Wait, and pick the job with the highest.")
@click.option("--minimize", metavar="OUTPUT", help="Wait, and pick the job with the lowest.")
@job_file_options
@api_option
@click.option("--print-role", is_flag=True, help="Only print the Role that this job's user needs.")
@exit_on_signals()
def command(files: tuple[str, ...], print_role: bool, **options: Any) -> None:
    """Run job files or manifests on the cluster, or reattach to them.

    Stopping this command leaves the jobs running.
    """
    if options["maximize"] and options["minimize"]:
        raise click.UsageError("--maximize and --minimize exclude each other")
    if print_role:
        print_output(to_yaml(_roles(files, options)))
    elif any(options[name] for name in _IMPLY_WAIT) and not options["dry_run"]:
        print_outcome(lambda: submit(*files, **options))
    else:
        jobs = submit(*files, **options).jobs
        print_output("".join(f"{job.kind.lower()}/{job.name}\n" for job in jobs))


def _roles(files: tuple[str, ...], options: dict[str, Any]) -> list[Object]:
    """One for each namespace."""
    inputs = {name: options[name] for name in ("overlays", "settings", "root", "api")}
    by_namespace: dict[str | None, list[Object]] = {}
    for each in objects_to_submit(files, **inputs):
        if each["kind"] not in CLUSTER_WIDE_KINDS:
            namespace = each["metadata"].get("namespace") or options["namespace"]
            by_namespace.setdefault(namespace, []).append(each)
    return [
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "Role",
            "metadata": {"name": "tfgen-submit"} | ({"namespace": namespace} if namespace else {}),
            "rules": rules(own, for_commands=True),
        }
        for namespace, own in by_namespace.items()
    ]
