"""`tfgen.import_job`: a TFJob of any version, a PyTorchJob or a JAXJob to a job file."""

from dataclasses import dataclass

from tfgen.build import Input, Inputs, unchecked
from tfgen.build.reading import as_source
from tfgen.documents import parse
from tfgen.findings import Finding, in_order
from tfgen.importer.documents import import_documents


@dataclass(frozen=True)
class ImportedJob:
    """`text` is YAML: a job file for each job, then the objects that those do not make."""

    text: str
    findings: list[Finding]


def import_job(path: Input) -> ImportedJob:
    """The shortest job file found that generates the file's job. Raises InputError."""
    source = as_source(path)
    text, findings = import_documents(
        parse(source), source.name, lambda each: unchecked(Inputs.of(each), api="tfjob")
    )
    return ImportedJob(text, in_order(findings))
