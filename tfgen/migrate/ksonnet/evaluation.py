"""Evaluates an app's components as `ks show` did."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfgen.documents import Object, Tree, dig, read
from tfgen.documents.tree import OUTSIDE_ROOT
from tfgen.findings import Finding, InputError, Location
from tfgen.migrate.ksonnet.app import (
    PARAMS_FILE,
    Component,
    Environment,
    find_components,
    qualified,
    unknown_name,
)
from tfgen.migrate.ksonnet.settings import apply_setting
from tfgen.phrases import quoted
from tfgen.render import evaluate_user_code
from tfgen.render.user_code import JSONNET_ERROR

_PARAMS, _ENVIRONMENT, _COMPONENTS = (
    f"__ksonnet/{name}" for name in ("params", "environments", "components")
)
_STAND_IN = Path(__file__).with_name("k.libsonnet")
# The jsonnet engine's own words, which are its only sign of a missing file.
_MISSING_IMPORT = "couldn't open import"
_VENDOR_FIX = (
    "Put the package under the app's vendor/ folder, or choose other components with `--component`."
)


class Evaluation:
    def __init__(self, app: Path, environment: Environment) -> None:
        self._app = app
        self._environment = environment
        self._tree = Tree.around(app, None)
        self._components = find_components(app, environment)

    def results(self, names: Sequence[str], settings: Sequence[str]) -> list[tuple[Path, Any]]:
        """The file and the value of each named component or, with no names, of them all."""
        for name in names:
            if name not in self._components:
                raise unknown_name(self._app, "component", name, list(self._components))
        params = self._params()
        for setting in settings:
            apply_setting(self._app, params["components"], list(self._components), setting)
        chosen = [self._components[name] for name in dict.fromkeys(names or self._components)]
        results = []
        for module in dict.fromkeys(each.module for each in chosen):
            members = [each for each in chosen if each.module == module]
            values = self._values(members, _seen_from(module, params), with_extras=not names)
            results += [(each.file, values.pop(each.name, None)) for each in members]
            if not module:
                results += [(self._main, value) for value in values.values()]
        return results

    @property
    def _main(self) -> Path:
        return self._environment.folder / "main.jsonnet"

    def _params(self) -> Object:
        """Each component's parameters under its module's globals, then the environment's."""
        params: Object = {"global": {}, "components": {}}
        folders = {each.module: each.file.parent for each in self._components.values()}
        for module, folder in folders.items():
            declared = self._params_in(folder / PARAMS_FILE, {})
            shared = declared.get("global") or {}
            params["global"] = shared | params["global"]
            for name, own in declared["components"].items():
                params["components"][qualified(module, name)] = own | shared
        if (file := self._environment.folder / PARAMS_FILE).is_file():
            for name, own in self._params_in(file, params)["components"].items():
                # An old environment imports the components' file itself, and so lacks the globals.
                params["components"][name] = params["components"].get(name, {}) | own
        return params

    def _params_in(self, file: Path, base: Object) -> Object:
        params = self._evaluate(file, _import(file), {_PARAMS: json.dumps(base)})
        components = dig(params, "components")
        maps = (
            [dig(params, "global") or {}, *components.values()]
            if isinstance(components, dict)
            else [None]
        )
        if not all(isinstance(each, dict) for each in maps):
            message = "the parameters are not of the form `{components: {NAME: {...}}}`"
            raise InputError([JSONNET_ERROR.at(Location(str(file)), message)])
        return dict(params)

    def _values(self, members: list[Component], params: Object, with_extras: bool) -> Object:
        """By name. The environment's main.jsonnet may change components, and add extra ones."""
        fields = (
            f"{json.dumps(n)}: {self._code(each, params)}" for n, each in self._components.items()
        )
        names = json.dumps([each.name for each in members])
        everything = json.dumps(list(self._components))
        whole = _import(self._main) if self._main.is_file() else f"std.extVar('{_COMPONENTS}')"
        extras = (
            f"std.setDiff(std.objectFields(all), std.set({everything}))" if with_extras else "[]"
        )
        code = (
            f"local all = {whole};"
            f"{{ [name]: all[name] for name in {names} + {extras} if std.objectHas(all, name) }}"
        )
        ext_codes = {_PARAMS: json.dumps(params), _COMPONENTS: "{" + ", ".join(fields) + "}"}
        values: Object = self._evaluate(members[0].file, code, ext_codes)
        return values

    def _code(self, component: Component, params: Object) -> str:
        """A YAML or JSON component's parameters are a patch on it."""
        if component.file.suffix == ".jsonnet":
            return _import(component.file)
        if not self._tree.holds(component.file):
            message = f"{quoted(component.file.name)} links to a file outside the app's tree"
            raise InputError([OUTSIDE_ROOT.at(Location(str(component.file)), message)])
        documents = read(component.file)
        if faults := [fault for document in documents for fault in document.faults]:
            raise InputError(faults)
        own = params["components"].get(component.name, {})
        patch = json.dumps({key: own[key] for key in own if key not in params["global"]})
        objects = [f"std.mergePatch({json.dumps(each.data)}, {patch})" for each in documents]
        return objects[0] if len(objects) == 1 else f"[{', '.join(objects)}]"

    def _evaluate(self, blame: Path, code: str, ext_codes: dict[str, str]) -> Any:
        app, environment = self._app, self._environment
        libraries = [*sorted((app / "lib").rglob("k8s.libsonnet"))[-1:]]
        libraries += (environment.folder / ".metadata").glob("k8s.libsonnet")
        folders = [environment.folder, app / "environments", app / "vendor", app / "lib"]
        destination = {
            "namespace": environment.namespace or "default",
            "server": environment.server,
        }
        stand_ins = {} if libraries else {"k.libsonnet": _STAND_IN.read_text(encoding="utf-8")}
        try:
            return evaluate_user_code(
                str(app / "<app>"),
                code,
                [self._tree],
                search_path=[each.absolute() for each in folders + [f.parent for f in libraries]],
                ext_codes=ext_codes | {_ENVIRONMENT: json.dumps(destination)},
                stand_ins=stand_ins | _versioned_packages(app / "vendor"),
                blame=str(blame),
            )
        except InputError as error:
            raise InputError([self._advised(each) for each in error.findings]) from None

    def _advised(self, finding: Finding) -> Finding:
        file, top = Path(finding.file), self._app.absolute()
        return replace(
            finding,
            file=str(self._app / file.relative_to(top) if file.is_relative_to(top) else file),
            fix=_VENDOR_FIX if _MISSING_IMPORT in finding.message else finding.fix,
        )


def _import(file: Path) -> str:
    return f"(import {json.dumps(str(file.absolute()))})"


def _seen_from(module: str, params: Object) -> Object:
    """A component in a module finds its parameters under its short name."""
    prefix, components = f"{module}.", params["components"]
    own = {
        name.removeprefix(prefix): components[name]
        for name in components
        if name.startswith(prefix)
    }
    return params | {"components": components | own}


def _versioned_packages(vendor: Path) -> dict[str, str]:
    """ksonnet 0.12 put packages in `registry/name@version`, to be imported without the version."""
    return {
        f"{package.parent.name}/{package.name.partition('@')[0]}/"
        f"{file.relative_to(package).as_posix()}": _import(file)
        for package in sorted(vendor.glob("*/*@*"))
        for file in package.rglob("*sonnet")
    }
