"""A job's settings as one role sees them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfgen.documents import Object, dig
from tfgen.documents.document import Locator
from tfgen.findings import FieldPath, Finding, Location
from tfgen.jobfile.rules import TINY_SIZE
from tfgen.jobfile.validation import missing, without_nulls
from tfgen.library_functions import call_function
from tfgen.phrases import quoted


class Scope(NamedTuple):
    """The settings that hold for one role, or for the job as a whole."""

    spec: Object
    role: str | None
    locate: Locator

    @property
    def own(self) -> Object:
        return dig(self.spec, "roles", self.role) or {} if self.role else self.spec

    def of_role(self, role: str) -> "Scope":
        return Scope(self.spec, role, self.locate)

    def roles(self) -> list["Scope"]:
        """Those that have pods."""
        roles = self.spec.get("roles") or {"worker": {}}
        if dig(self.spec, "tpu", "topology"):
            roles = {"worker": {}} | roles
        return [self.of_role(name) for name, role in roles.items() if dig(role, "replicas") != 0]

    def get(self, field: str) -> Any:
        shared, own = self.spec.get(field), self.own
        if self.role and isinstance(shared, dict) and field in own:
            merged = call_function("util/values.libsonnet", "overridden", shared, own[field])
            return without_nulls(merged)
        return without_nulls(own.get(field, shared))

    def path(self, *field: str | int) -> FieldPath:
        is_own = self.role and dig(self.own, *field[:2]) is not None
        return ("spec", "roles", str(self.role), *field) if is_own else ("spec", *field)

    def at(self, *field: str | int, key: bool = False) -> Location:
        return self.locate(self.path(*field), key)

    def require(self, *field: str | int, why: str) -> Finding:
        return missing((*self.path(*field[:-1]), field[-1]), self.locate, why)

    def unitless(self, *field: str) -> Iterator[Finding]:
        """A size that is too small to have been meant in bytes."""
        size = dig(self.own, *field)
        if isinstance(size, str) and re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?m?", size):
            message = f"{quoted(size)} is less than a megabyte"
            yield TINY_SIZE.at(self.at(*field), message, f"Add a unit: `{size.rstrip('m')}Gi`.")
