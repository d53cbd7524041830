"""What a ksonnet app's folder holds: its environments and its components."""

from dataclasses import dataclass
from pathlib import Path

from tfgen.documents import StrPath, dig, read
from tfgen.findings import InputError, Location, declare_rule
from tfgen.phrases import did_you_mean, listed, quoted

UNKNOWN_NAME = declare_rule(
    "ksonnet-unknown-name",
    "error",
    reason="`--env`, `--component` and `--set` must name what the ksonnet app has.",
    fix="Correct the name.",
)

PARAMS_FILE = "params.libsonnet"
_COMPONENT_SUFFIXES = (".jsonnet", ".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Environment:
    """Apps often keep `environments/` out of git, so `folder` need not exist."""

    name: str
    folder: Path
    namespace: str | None = None
    server: str = ""
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Component:
    """`module` is the dotted path of its folder under `components/`; empty at the top."""

    module: str
    file: Path

    @property
    def name(self) -> str:
        return qualified(self.module, self.file.stem)


def qualified(module: str, name: str) -> str:
    return f"{module}.{name}" if module else name


def is_app(path: StrPath) -> bool:
    return Path(path, "components", PARAMS_FILE).is_file()


def find_components(app: Path, environment: Environment) -> dict[str, Component]:
    top = app / "components"
    components = [
        Component(".".join(params.parent.relative_to(top).parts), file)
        for params in sorted(top.rglob(PARAMS_FILE))
        for file in sorted(params.parent.iterdir())
        if file.suffix in _COMPONENT_SUFFIXES and not file.name.startswith(".")
    ]
    targets = {target.strip("/").replace("/", ".") for target in environment.targets}
    return {each.name: each for each in components if not targets or each.module in targets}


def choose_environment(app: Path, name: str | None) -> Environment:
    """Without a name: `default`, or the only one."""
    known = _environments(app) or {"default": Environment("default", app / "environments/default")}
    if name is None and len(known) > 1 and "default" not in known:
        message = "the app has several environments, and none is called `default`"
        fix = f"Choose {listed(known)} with `--env`."
        raise InputError([UNKNOWN_NAME.at(Location(str(app)), message, fix)])
    name = name or ("default" if "default" in known else next(iter(known)))
    if name not in known:
        raise unknown_name(app, "environment", name, list(known))
    return known[name]


def unknown_name(app: Path, what: str, name: str, known: list[str]) -> InputError:
    message = f"the app has no {what} {quoted(name)}{did_you_mean(name, known)}"
    return InputError([UNKNOWN_NAME.at(Location(str(app)), message, f"Choose {listed(known)}.")])


def _environments(app: Path) -> dict[str, Environment]:
    """Since ksonnet 0.9 they are listed in app.yaml. Before, each folder had a spec.json."""
    top, found = app / "environments", {}
    for file in sorted(top.rglob(PARAMS_FILE)):
        name = file.parent.relative_to(top).as_posix()
        found[name] = _environment(name, file.parent, _data_in(file.with_name("spec.json")))
    declared = dig(_data_in(app / "app.yaml"), "environments")
    for name, entry in declared.items() if isinstance(declared, dict) else ():
        folder = top / str(dig(entry, "path") or name)
        found[name] = _environment(name, folder, dig(entry, "destination"), dig(entry, "targets"))
    return found


def _environment(
    name: str, folder: Path, destination: object, targets: object = None
) -> Environment:
    namespace, server = dig(destination, "namespace"), dig(destination, "server")
    modules = tuple(map(str, targets)) if isinstance(targets, list) else ()
    return Environment(
        name, folder, str(namespace) if namespace else None, str(server or ""), modules
    )


def _data_in(file: Path) -> object:
    return next((each.data for each in read(file)), None) if file.is_file() else None
