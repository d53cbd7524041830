"""A job file or a manifest to the pipeline step that runs it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from tfgen.api.submit import seconds
from tfgen.build import Input, Settings, load
from tfgen.documents import Object, StrPath
from tfgen.findings import Finding, TfgenError, in_order, raise_on_errors
from tfgen.phrases import listed, quoted
from tfgen.pipelines import rbac, refusals
from tfgen.pipelines.formats import Format, write
from tfgen.pipelines.options import (
    check_account_and_image,
    check_conditions,
    parse_queries,
    parse_ranking,
)
from tfgen.pipelines.reading import read_work
from tfgen.pipelines.schedule import Overlap, parse_schedule


@dataclass(frozen=True)
class Pipeline:
    """`text` is YAML or Python. `rbac` is the least Role that it needs, and its RoleBinding."""

    text: str
    rbac: list[Object]
    findings: list[Finding]


def pipeline(
    file: Input,
    format: Format = "argo",
    *,
    overlays: Sequence[Input] = (),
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
    schedule: str | None = None,
    timezone: str | None = None,
    overlap: Overlap | None = None,
) -> Pipeline:
    """The pipeline that runs a job file or a manifest. Raises TfgenError if there can be none.

    `maximize` or `minimize` names the output by which to pick a sweep's best job. `success` and
    `failure` are Argo conditions on the file's last object, and `outputs` maps names to JSONPaths.
    `schedule` is in cron's five fields, and `overlap` is `forbid` (default), `allow` or `replace`.
    """
    if format not in get_args(Format):
        raise TfgenError(f"the format {quoted(format)} is not {listed(get_args(Format))}")
    check_account_and_image(service_account, helper_image)
    check_conditions(success, failure)
    ranking, queries = parse_ranking(maximize, minimize), parse_queries(outputs or {})
    timing = parse_schedule(schedule, timezone, overlap, format)
    limit = None if (given := seconds(timeout)) is None else max(math.ceil(given), 1)
    work, findings = read_work(load(file, overlays=overlays, settings=settings, root=root), api)
    work = replace(
        work, success=success, failure=failure, queries=queries, ranking=ranking, timeout=limit
    )
    refusals.check_request(work)
    raise_on_errors(list(refusals.work_faults(work)))
    text, warnings = write(work, format, service_account, helper_image, timing)
    findings += warnings + rbac.cluster_wide_warnings(work)
    return Pipeline(text, rbac.role_and_binding(work, format, service_account), in_order(findings))
