"""Jobs in places that tfgen does not check, such as a script or another tool's resource."""

import re
from collections.abc import Iterator

from tfgen.checks.embedded.sites import JOB_IN_TEXT, find_sites
from tfgen.documents import Document, dig
from tfgen.documents.document import leaves
from tfgen.workloads.kinds import KINDS

_KINDS = KINDS.keys() - {"Job"}
# What these hold is a copy, or a record of what ran.
_COPIES = {"annotations", "status"}


def unread_jobs(document: Document) -> Iterator[str]:
    """The kind of each job that the document holds outside the places that are checked."""
    read = [site.path for site in find_sites(document.data)]
    for path, value in leaves(document.data):
        if not isinstance(value, str) or _COPIES.intersection(path):
            continue
        if any(path[: len(site)] == site for site in read):
            continue
        if len(path) > 1 and path[-1] == "kind" and value in _KINDS:
            if dig(document.data, *path[:-1], "spec") is not None:
                yield value
        elif re.search(r"""\bspec["']?:""", value):
            yield from JOB_IN_TEXT.findall(value)
