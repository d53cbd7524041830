"""A job file or a manifest to the pipeline step that runs it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from tfgen.api.submit import seconds
from tfgen.build import Input as Given
from tfgen.build import Inputs, Settings, build, load, unchecked
from tfgen.documents import Document, Object, Plain, StrPath, dig, open_lists
from tfgen.findings import Finding, Location, TfgenError, in_order, raise_on_errors
from tfgen.jobfile import Job, compose, is_job_file, parse_setting
from tfgen.jobfile.sweep import SWEEP_LABEL
from tfgen.phrases import listed, quoted
from tfgen.pipelines import faults, helpers, rbac
from tfgen.pipelines.argo import write_argo
from tfgen.pipelines.inputs import Input
from tfgen.pipelines.kfp_v1 import namespace_warnings, write_kfp_v1
from tfgen.pipelines.kfp_v2 import BASE_IMAGE, write_kfp_v2
from tfgen.pipelines.parameters import with_inputs
from tfgen.pipelines.work import Best, Item, Work
from tfgen.workloads.conditions import ConditionError, parse_condition
from tfgen.workloads.kinds import is_job

Format = Literal["argo", "argo-template", "kfp-v1", "kfp-v2"]

# Kubernetes stores objects of up to 1.5 MiB, and a workflow grows as it runs.
_LARGEST_PIPELINE_BYTES = 1_000_000
# A v2 component's source is one argument of a command, and Linux allows one 128 KiB.
_LARGEST_COMPONENT_BYTES = 128 * 1024
_SERVER_FIELDS = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields")


@dataclass(frozen=True)
class Pipeline:
    """`text` is YAML or Python. `rbac` is the least Role that it needs, and its RoleBinding."""

    text: str
    rbac: list[Object]
    findings: list[Finding]


def pipeline(
    file: Given,
    format: Format = "argo",
    *,
    overlays: Sequence[Given] = (),
    settings: Settings = (),
    root: StrPath | None = None,
    api: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    success: str | None = None,
    failure: str | None = None,
    outputs: Mapping[str, str] | None = None,
    timeout: float | str | None = None,
    service_account: str | None = None,
    helper_image: str | None = None,
) -> Pipeline:
    """The pipeline that runs a job file or a manifest. Raises TfgenError if there can be none.

    `maximize` or `minimize` names the output by which to pick a sweep's best job. `success` and
    `failure` are Argo conditions on the file's last object, and `outputs` maps names to JSONPaths.
    """
    if format not in get_args(Format):
        raise TfgenError(f"the format {quoted(format)} is not {listed(get_args(Format))}")
    check_options(maximize, minimize, success, failure, outputs or {})
    limit = seconds(timeout)
    work, findings = _read(load(file, overlays=overlays, settings=settings, root=root), api)
    work = replace(
        work,
        success=success,
        failure=failure,
        queries={name: _in_braces(path) for name, path in (outputs or {}).items()},
        best=Best(maximize, True) if maximize else Best(minimize, False) if minimize else None,
        timeout=None if limit is None else max(math.ceil(limit), 1),
    )
    faults.check_request(work)
    raise_on_errors(list(faults.work_faults(work)))
    findings += rbac.cluster_wide_warnings(work)
    findings += namespace_warnings(work) if format == "kfp-v1" else []
    text = _written(work, format, service_account, helper_image)
    largest = _LARGEST_COMPONENT_BYTES if format == "kfp-v2" else _LARGEST_PIPELINE_BYTES
    if len(text.encode()) > largest:
        raise TfgenError(
            f"the pipeline takes {len(text.encode()):,} bytes, and one of more than {largest:,} "
            "cannot run in this format\n  fix: Split the sweep, or run it with `tfgen submit`."
        )
    account = service_account or ("default" if format.startswith("argo") else "pipeline-runner")
    role = rbac.role_and_binding(work, account, uses_launcher=format == "kfp-v2")
    return Pipeline(text, role, in_order(findings))


def check_options(
    maximize: str | None,
    minimize: str | None,
    success: str | None,
    failure: str | None,
    outputs: Mapping[str, str],
) -> None:
    """Raises TfgenError for what is wrong whatever the file holds."""
    if maximize and minimize:
        raise TfgenError("give --maximize or --minimize, not both")
    if failure and not success:
        raise TfgenError("--failure needs --success, or the step would not wait")
    for option, text in (("--success", success), ("--failure", failure)):
        try:
            if text is not None and not parse_condition(text):
                raise ConditionError("it is empty")
        except ConditionError as error:
            raise TfgenError(f"{option} {quoted(text)} is not a condition: {error}") from None
    for name, path in outputs.items():
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", name):
            raise TfgenError(f"an output's name is letters, digits, - and _, not {quoted(name)}")
        if not re.fullmatch(r"\{\.[^{}\n]*\}", _in_braces(path)):
            raise TfgenError(f"{quoted(path)} is not one JSONPath, such as {{.status.phase}}")


def _in_braces(path: str) -> str:
    return f"{{{path}}}" if path.startswith(".") else path


def _written(work: Work, format: Format, account: str | None, image: str | None) -> str:
    if format == "kfp-v2":
        return write_kfp_v2(work, image or BASE_IMAGE)
    image = image or helpers.DEFAULT_IMAGE
    if format == "kfp-v1":
        return write_kfp_v1(work, image)
    return write_argo(work, image, account, is_template=format == "argo-template")


def _read(given: Inputs, api: str | None) -> tuple[Work, list[Finding]]:
    job_files = list(filter(is_job_file, given.documents))
    # Each run names its jobs anew, and a hash of their content would hide where inputs land.
    fixed = [parse_setting("run.naming=fixed")] if job_files else []
    documents = [e if is_job_file(e) else _as_new(e) for e in open_lists(given.documents)]
    given = replace(given, documents=documents, settings=given.settings + fixed)

    def render(values: Mapping[str, str]) -> list[Object]:
        typed = {name: Plain(value) for name, value in values.items()}
        return [each.data for each in unchecked(given, api=api, parameters=typed)]

    result = build(given, api=api, runner="tfgen")
    documents = result.documents
    raise_on_errors([fault for each in documents for fault in faults.shape_faults(each)])
    jobs = [
        job for e in job_files for job in compose(e, given.overlays, given.settings, given.root)
    ]
    inputs = _inputs(jobs)
    manifests, largest = with_inputs([each.data for each in documents], render, inputs)
    items = [Item(*parts) for parts in zip(documents, manifests, largest, strict=True)]
    return Work(_base_name(items), items, inputs), result.findings


def _base_name(items: Sequence[Item]) -> str:
    last = next((item for item in reversed(items) if is_job(item.plain)), items[-1])
    return str(dig(last.plain, "metadata", "labels", SWEEP_LABEL) or last.name)


def _inputs(jobs: Sequence[Job]) -> dict[Input, Location]:
    """The parameters, less those that a sweep gives several values."""
    places = {
        Input(name, str(default)): job.stack.locate(("spec", "parameters", name))
        for job in reversed(jobs)
        for name, default in job.parameters.items()
    }
    names = [each.name for each in places]
    return {each: place for each, place in places.items() if names.count(each.name) == 1}


def _as_new(document: Document) -> Document:
    """Without what `kubectl get` adds, which would keep the object from being made again."""
    if not isinstance(metadata := dig(document.data, "metadata"), dict):
        return document
    data = {key: value for key, value in document.data.items() if key != "status"}
    data["metadata"] = {key: value for key, value in metadata.items() if key not in _SERVER_FIELDS}
    return document.with_data(data)
