"""Files that look like manifests, but that no cluster is ever given as they are."""

from contextlib import suppress
from pathlib import Path

from tfgen.documents import dig, read
from tfgen.documents.files import KUSTOMIZATIONS
from tfgen.findings import InputError


def is_chart_template(file: Path) -> bool:
    return any(
        folder.name == "templates" and folder.with_name("Chart.yaml").is_file()
        for folder in file.absolute().parents
    )


class Patches:
    """Knows the files that a kustomization, beside them or one folder up, applies as patches."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, set[Path]] = {}

    def __contains__(self, file: Path) -> bool:
        file = file.absolute()
        for folder in file.parents[:2]:
            if folder not in self._by_folder:
                self._by_folder[folder] = _patches_of(folder)
            if file in self._by_folder[folder]:
                return True
        return False


def _patches_of(folder: Path) -> set[Path]:
    entries = []
    for file in filter(Path.is_file, (folder / name for name in KUSTOMIZATIONS)):
        with suppress(InputError):  # reported if the kustomization itself is among the inputs
            for document in read(file):
                lists = (dig(document.data, key) for key in ("patches", "patchesStrategicMerge"))
                entries += [entry for each in lists if isinstance(each, list) for entry in each]
    paths = (dig(entry, "path") or entry for entry in entries)
    return {folder / path for path in paths if isinstance(path, str)}
