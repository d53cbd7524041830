"""Every rule of tfgen, wherever it is declared."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from tfgen.findings import DECLARED_RULES, Rule

# These declare no rules, and some need packages that may not be installed.
_WITHOUT_RULES = {"__main__", "cli", "launcher", "runtime", "jsonnet-lib", "overlays"}


def all_rules() -> dict[str, Rule]:
    """By id, in alphabetical order."""
    for name in _modules():
        import_module(name)
    return dict(sorted(DECLARED_RULES.items()))


def _modules() -> Iterator[str]:
    package = Path(__file__).parents[1]
    for file in sorted(package.rglob("*.py")):
        parts = file.relative_to(package).with_suffix("").parts
        if parts[0] not in _WITHOUT_RULES:
            yield ".".join(("tfgen", *parts)).removesuffix(".__init__")
