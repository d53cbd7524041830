"""tfgen as a Kustomize generator, transformer and validator."""

from collections.abc import Iterator, Sequence

from tfgen.build import Inputs, build
from tfgen.build.apis import api_of
from tfgen.build.errors import Errors
from tfgen.checks import Policy
from tfgen.documents import Document, Source, dig, parse, read
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, TfgenError, declare_rule, raise_on_errors
from tfgen.hosts.kustomize_config import as_written, identity, rewritten_values
from tfgen.hosts.kustomize_items import Items
from tfgen.hosts.kustomize_validator import validated
from tfgen.hosts.kustomize_variants import kept_apart
from tfgen.hosts.resource_list import read_resource_list, resource_list
from tfgen.hosts.stream import joined, on_its_own
from tfgen.jobfile import is_job_file, is_overlay
from tfgen.jobfile.kinds import GENERATOR, OVERLAY, VALIDATOR
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.phrases import did_you_mean, listed, quoted

KINDS = (GENERATOR, OVERLAY, VALIDATOR)
_FIELDS = {OVERLAY: "transformers", VALIDATOR: "validators"}
# Kustomize mends references after its last function has run, and a parent may yet add a key.
_TOO_EARLY = ("stale-reference", "missing-key")

EARLY_HASH = declare_rule(
    "trainjob-hashed-early",
    "warning",
    reason="A TrainJob's pods are in its runtime, where Kustomize's hash cannot see them. So tfgen "
    "hashes the name when it converts the job, and later edits do not count.",
    fix="Move `tfgen.dev/api: trainjob` to an overlay under each variant's `transformers:`.",
)


def as_function(stdin: Source) -> tuple[str, list[Finding]]:
    """What to print for Kustomize, and the warnings. Raises InputError."""
    texts, findings = _run(*read_resource_list(stdin))
    return resource_list(texts), findings


def as_legacy_plugin(config_file: str, stdin: Source) -> tuple[str, list[Finding]]:
    if len(configs := read(config_file)) != 1:
        raise TfgenError(f"{config_file} must hold the one document that configures the plugin")
    # The file is a temporary copy, and paths do not start from it.
    config, *items = (on_its_own(each.text, each.data) for each in (*configs, *parse(stdin)))
    texts, findings = _run(config, items)
    return joined(texts), findings


def _run(
    received: WrittenDocument, given: Sequence[WrittenDocument]
) -> tuple[list[str], list[Finding]]:
    fields, written = as_written(received)
    config = written or received
    raise_on_errors(list(_config_faults(config, fields)))
    # A generator is given its own config as an item.
    items = Items([each for each in given if identity(each) != identity(config)])
    if config.kind == VALIDATOR:
        # Kustomize takes even an unchanged item for a modification.
        return [], validated(config, Inputs.of(items.documents), _TOO_EARLY)

    rewritten = [*([] if written else [received]), *filter(is_job_file, items.documents)]
    errors = Errors()
    errors.findings += [finding for each in rewritten for finding in rewritten_values(each)]
    documents = kept_apart(items.documents) if is_overlay(config) else items.documents
    inputs = Inputs.of([*documents, config])
    if is_job_file(config):
        errors.findings += filter(None, map(_early_hash, inputs.documents))
    result = build(inputs, policy=Policy(inapplicable=_TOO_EARLY), host=items, errors=errors)
    return items.texts(result.documents), result.findings


def _early_hash(job_file: Document) -> Finding | None:
    path = "spec", "run", "naming"
    is_hashed = str(dig(job_file.data, *path)).lower() == "hash"
    if not (is_job_file(job_file) and is_hashed and api_of(job_file) == "trainjob"):
        return None
    message = "a new image tag or a patch will not change this TrainJob's name, and starts no job"
    return EARLY_HASH.at(job_file.locate(path), message)


def _config_faults(config: Document, fields: Sequence[str]) -> Iterator[Finding]:
    # As a transformer, a validator would empty the build. As a generator, neither sees an object.
    if fields and (wanted := _FIELDS.get(config.kind, fields[0])) not in fields:
        message = f"a {config.kind} cannot work under `{fields[0]}:`"
        yield INVALID_SETTING.at(config.locate(("kind",)), message, f"List it under `{wanted}:`.")
    if config.kind not in KINDS:
        message = f"tfgen-krm cannot run a {quoted(config.kind)}{did_you_mean(config.kind, KINDS)}"
        yield INVALID_SETTING.at(config.locate(("kind",)), message, f"Use {listed(KINDS)}.")
