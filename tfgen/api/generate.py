"""Job files to checked manifests."""

from collections.abc import Sequence

from tfgen.build import Input, Inputs, Settings, build, load
from tfgen.build import Manifests as Manifests
from tfgen.build.inputs import type_faults
from tfgen.documents import StrPath
from tfgen.findings import raise_on_errors


def generate(
    *files: Input,
    overlays: Sequence[Input] = (),
    settings: Settings = (),
    root: StrPath | None = None,
    api: str | None = None,
) -> Manifests:
    """The objects that the job files describe. Raises InputError, with every fault found.

    Each of `files` is a path, a dict, a list of these or `Manifests`. Other manifests among them
    pass through, and overlays and settings apply to their jobs too. `overlays` are names of
    shipped ones, TFJobOverlays, or folders of Kustomize Components. `settings` are `PATH=VALUE`
    texts as for `--set`, or a dict from path to value. `root` bounds what a job file may read.
    `api` is `tfjob`, `jobset` or `trainjob`, and overrides the annotation `tfgen.dev/api`.
    """
    return manifests_of(load(*files, overlays=overlays, settings=settings, root=root), api)


def manifests_of(inputs: Inputs, api: str | None) -> Manifests:
    result = build(inputs, api=api)
    # After the checks, which have a better message for a job.
    raise_on_errors([fault for each in result.documents for fault in type_faults(each)])
    return Manifests(result.objects, result.findings)
