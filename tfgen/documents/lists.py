"""Lists, such as `kubectl get -o yaml` prints: `kind: List` or `kind: TFJobList`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfgen.documents.document import Document, dig


def is_list(data: Any) -> bool:
    has_items = isinstance(data, dict) and isinstance(data.get("items", ""), list | None)
    return has_items and str(dig(data, "kind")).endswith("List")


def open_lists(
    documents: Iterable[Document], if_any: Callable[[Document], bool] | None = None
) -> Iterator[Document]:
    """The documents, with each List replaced by its items, at any depth.

    With `if_any`, a List stays closed unless one of its items passes that test.
    """
    for document in documents:
        if not is_list(document.data):
            yield document
            continue
        count = len(document.data["items"] or ())
        items = list(open_lists((document.part("items", n) for n in range(count)), if_any))
        if if_any and not any(map(if_any, items)):
            yield document
        elif items:
            items[0].faults = document.faults
            yield from items
