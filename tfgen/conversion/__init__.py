"""The same job as a JobSet or a Kubeflow Trainer v2 TrainJob."""

from collections.abc import Callable, Sequence

from tfgen.documents import Document
from tfgen.findings import Finding, TfgenError
from tfgen.phrases import listed, quoted

__all__ = ["APIS", "IsEnforced", "convert"]

APIS = ("tfjob", "jobset", "trainjob")
# Whether `.tfgen.yaml` enforces the finding's rule, so that no annotation silences it.
IsEnforced = Callable[[Finding], bool]


def convert(
    documents: Sequence[Document], api: str, is_enforced: IsEnforced | None = None
) -> tuple[list[Document], list[Finding]]:
    """The documents with each TFJob, PyTorchJob and JAXJob, once checked, in that API.

    Other documents come back as the same objects, and so does a job that cannot be converted.
    Errors are among the findings.
    """
    if api not in APIS:
        raise TfgenError(f"there is no API {quoted(api)}; choose {listed(APIS)}")
    if api == "tfjob":
        return list(documents), []
    from tfgen.conversion.converter import Conversion

    return Conversion(api, is_enforced).run(documents)
