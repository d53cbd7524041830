"""The same job as a JobSet or a Kubeflow Trainer v2 TrainJob."""

from collections.abc import Sequence

from tfgen.documents import Document
from tfgen.findings import Finding, TfgenError
from tfgen.phrases import listed, quoted

__all__ = ["APIS", "convert"]

APIS = ("tfjob", "jobset", "trainjob")


def convert(documents: Sequence[Document], api: str) -> tuple[list[Document], list[Finding]]:
    """The documents with each TFJob, PyTorchJob and JAXJob, once checked, in that API.

    Other documents come back as the same objects, and so does a job that cannot be converted.
    Errors are among the findings.
    """
    if api not in APIS:
        raise TfgenError(f"there is no API {quoted(api)}; choose {listed(APIS)}")
    if api == "tfjob":
        return list(documents), []
    from tfgen.conversion.converter import Conversion

    return Conversion(api).run(documents)
