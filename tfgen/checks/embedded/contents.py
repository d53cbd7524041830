"""What the checker gets from a host."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tfgen.checks.embedded.placeholders import StandIn
from tfgen.checks.fields import Fault
from tfgen.checks.views import Manifest
from tfgen.documents import Document
from tfgen.findings import FieldPath, Finding, Rule


class Embedded(NamedTuple):
    """An object as its host would create it."""

    document: Document
    # Fields that only a run decides: those of any type, and those that are certainly text.
    unknown: Collection[FieldPath] = ()
    unknown_text: Collection[FieldPath] = ()
    stand_ins: Sequence[StandIn] = ()
    may_embed: bool = False
    # True if the manifest only names an object, as in a step that deletes one.
    is_reference: bool = False


class Contents(NamedTuple):
    # The subjects of rules, each after the name of its type.
    parts: list[tuple[str, object]]
    objects: list[Embedded]
    reading_faults: list[Finding]
    # A name for each manifest that cannot be read before a run.
    not_checked: list[str]
    # The host itself, if its kind has a schema, and the faults of its own fields.
    view: Manifest | None
    faults: list[tuple[Rule, Fault]]
