"""The public result of `generate`, which every function also takes as input."""

from dataclasses import dataclass

from tfgen.documents import Object, to_json, to_yaml
from tfgen.findings import Finding


@dataclass(frozen=True)
class Manifests:
    """Kubernetes objects, in the order in which to create them, and any warnings about them."""

    objects: list[Object]
    findings: list[Finding]

    def to_yaml(self) -> str:
        return to_yaml(self.objects)

    def to_json(self) -> str:
        return to_json(self.objects)
