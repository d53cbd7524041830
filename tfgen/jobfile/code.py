"""A spec's `code` becomes what the library takes: the files' contents, and the runtime's."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tfgen.documents import Document, Object, StrPath, Tree, dig
from tfgen.findings import FieldPath, Finding, InputError, raise_on_errors
from tfgen.jobfile.code_files import Entry, Shipment, applied_size
from tfgen.jobfile.frameworks import framework_of
from tfgen.jobfile.kinds import GENERATOR
from tfgen.jobfile.layers import Stack
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, ENTRYPOINT_ROLES, INVALID_SETTING
from tfgen.jobfile.scope import Scope
from tfgen.jobfile.validation import missing
from tfgen.phrases import did_you_mean, quoted

_CODE: FieldPath = ("spec", "code")
_RUNTIME = Path(__file__).resolve().parents[1] / "runtime"
_SCRIPTS = {"entrypoint": "bootstrap.py", "requirements": "install.py"}


def with_code(spec: Object, stack: Stack, root: StrPath | None = None) -> Object:
    """The spec, ready for `tf.apply`. For an overlay, `stack` is `Stack.of(overlay.layer)`.

    Raises InputError if the fields of `code` disagree, or its files cannot be shipped.
    """
    code = {field: value for field, value in (spec.get("code") or {}).items() if value}
    if not code:
        return {field: value for field, value in spec.items() if field != "code"}
    raise_on_errors(list(_conflicts(spec, code, stack)))
    code["runtime"] = {
        name: (_RUNTIME / name).read_text(encoding="utf-8")
        for field, name in _SCRIPTS.items()
        if field in code
    }
    # An overlay may go on a job of any kind, and the library leaves this out of a TFJob.
    is_for_tensorflow = stack.data.get("kind") == GENERATOR and framework_of(spec) == "tensorflow"
    if "entrypoint" in code and not is_for_tensorflow:
        code["runtime"]["distributed.py"] = (_RUNTIME / "distributed.py").read_text("utf-8")
    if "files" in code:
        # A map holds the files that an existing job has already.
        if isinstance(code["files"], list):
            code["files"] = _files(code, stack, root)
        raise_on_errors(list(_unshipped(code, stack)))
    return spec | {"code": code}


def command_faults(job: Scope) -> Iterator[Finding]:
    """For a whole job, whose roles must suit the way in which its code is started."""
    code = job.spec.get("code") or {}
    if code.get("entrypoint"):
        yield from _entrypoint_faults(job) if framework_of(job.spec) == "tensorflow" else ()
    elif code.get("requirements") and not all(role.get("command") for role in job.roles()):
        message = "`code.requirements` are installed before a command, and a role has none"
        fix = "Add `code.entrypoint` or `command`."
        yield CONFLICTING_SETTINGS.at(job.at("code", "requirements"), message, fix)


def _entrypoint_faults(job: Scope) -> Iterator[Finding]:
    roles = {each.role: each for each in job.roles()}
    started = {name for name, role in roles.items() if not role.get("command")}
    leader = next((name for name in ("chief", "master") if name in roles), None)
    has_serving_workers = (
        "ps" in roles and "worker" in started and roles["worker"].own.get("replicas", 1) > 1
    )
    if has_serving_workers and not leader and dig(job.spec, "run", "successPolicy") == "AllWorkers":
        message = "beside parameter servers, workers after the first serve for ever and never end"
        yield CONFLICTING_SETTINGS.at(job.at("run", "successPolicy"), message, "Remove it.")
    if leader in started and "ps" in roles and "worker" not in roles:
        message = f"the {leader} only coordinates parameter servers and workers, and has no worker"
        yield ENTRYPOINT_ROLES.at(job.at("roles"), message, "Add `worker: 1`.")
    if leader in started and dig(job.spec, "tpu", "topology") and "tpu" not in roles[leader].own:
        message = f"the {leader} decides the job's success, and only workers are on the TPU slice"
        yield ENTRYPOINT_ROLES.at(job.at("roles", str(leader)), message, f"Remove the {leader}.")


def _conflicts(spec: Object, code: Object, stack: Stack) -> Iterator[Finding]:
    if "files" in code and "git" in code:
        message = "the code comes from `files` or from `git`, not both"
        yield CONFLICTING_SETTINGS.at(stack.locate((*_CODE, "git"), key=True), message)
    if "exclude" in code and "files" not in code:
        yield missing((*_CODE, "files"), stack.locate, " beside `exclude`")
    if "git" not in code:
        for field in [field for field in ("revision", "secret") if field in code][:1]:
            yield missing((*_CODE, "git"), stack.locate, f" beside {quoted(field)}")
    if "entrypoint" in code and spec.get("command"):
        message = "`code.entrypoint` and `command` both say what to run"
        yield CONFLICTING_SETTINGS.at(stack.locate(("spec", "command"), key=True), message)
    module, _, function = code.get("entrypoint", "").partition(":")
    if module.endswith(".py"):
        message = f"{quoted(module)} is a file's name, and the entrypoint takes a module's"
        fix = f"Write {quoted(module.removesuffix('.py') + ':' + function)}."
        yield INVALID_SETTING.at(stack.locate((*_CODE, "entrypoint")), message, fix)
    if path := code.get("path"):
        place = stack.locate((*_CODE, "path"))
        if not code.keys() & {"files", "git"}:
            if not path.startswith("/"):
                message = f"without `files` or `git`, {quoted(path)} must be an absolute path"
                yield INVALID_SETTING.at(place, message, "Start it with a volume's `mountPath`.")
        elif path.startswith("/") or ".." in path.split("/"):
            message = f"beside `files` or `git`, {quoted(path)} must be a folder within them"
            yield INVALID_SETTING.at(place, message, "Give a relative path such as `src`.")


def _files(code: Object, stack: Stack, root: StrPath | None) -> Object:
    """Paths are relative to the file that lists them, which may be an overlay."""
    document = stack.layer_of((*_CODE, "files")).document
    reserved = sum(map(applied_size, code["runtime"].values()))
    tree = Tree.around(document.folder, root)
    return _read(tuple(code["files"]), tuple(code.pop("exclude", ())), document, tree, reserved)


# The jobs of a sweep share a document, and each reading of a job file makes a new one.
@lru_cache(maxsize=1)
def _read(
    names: tuple[str, ...], exclude: tuple[str, ...], document: Document, tree: Tree, reserved: int
) -> Object:
    shipment = Shipment(reserved)
    faults = []
    for index, name in enumerate(names):
        try:
            shipment.add(Entry(name, document, (*_CODE, "files", index), tree, exclude))
        except InputError as error:
            faults += error.findings
            if shipment.is_overfull:
                break
    raise_on_errors(faults)
    return shipment.files


def _unshipped(code: Object, stack: Stack) -> Iterator[Finding]:
    """What the other fields name, and `files` lacks."""

    def fault(field: str, message: str) -> Finding:
        fix = f"Correct `code.{field}`, or add what it names to `code.files`."
        return INVALID_SETTING.at(stack.locate((*_CODE, field)), message, fix)

    folder = posixpath.normpath(code.get("path", "."))
    inside = [
        path.removeprefix(f"{folder}/")
        for path in code["files"]
        if folder == "." or path.startswith(f"{folder}/")
    ]
    if not inside:
        yield fault("path", f"no shipped file is in the folder {quoted(folder)}")
    listing = code.get("requirements")
    is_relative = isinstance(listing, str) and not listing.startswith("/")
    if is_relative and posixpath.normpath(str(listing)) not in code["files"]:
        yield fault("requirements", f"the requirements file {quoted(listing)} is not shipped")
    modules = [
        path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for path in inside
        if path.endswith(".py")
    ]
    module = code.get("entrypoint", "").partition(":")[0]
    # With no Python among the files, the module is one of the image's.
    if module and modules and module not in modules:
        nested = [each for each in modules if each.endswith(f".{module}")]
        hint = f"; did you mean {quoted(nested[0])}?" if nested else did_you_mean(module, modules)
        yield fault("entrypoint", f"no shipped file is the module {quoted(module)}{hint}")
