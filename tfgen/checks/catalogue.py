"""Every rule of tfgen, wherever it is declared."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from tfgen.findings import DECLARED_RULES, Rule

# These declare no rules, and some need packages that may not be installed.
_WITHOUT_RULES = {"tfgen.__main__", "tfgen.cli", "tfgen.cluster", "tfgen.runtime"}


def all_rules() -> dict[str, Rule]:
    """By id, in alphabetical order."""
    for name in _modules("tfgen"):
        import_module(name)
    return dict(sorted(DECLARED_RULES.items()))


def _modules(package: str) -> Iterator[str]:
    for module in iter_modules(import_module(package).__path__, f"{package}."):
        if module.name not in _WITHOUT_RULES:
            yield from _modules(module.name) if module.ispkg else [module.name]
