"""tfgen as a Kustomize generator, transformer and validator."""

from collections.abc import Iterator, Sequence

from tfgen.build.expansion import expand, unused_overlays
from tfgen.build.inputs import followed
from tfgen.conversion import APIS
from tfgen.documents import Document, Source, dig, parse, read
from tfgen.documents.written import WrittenDocument
from tfgen.findings import Finding, TfgenError, raise_on_errors
from tfgen.hosts.kustomize_config import as_written, identity, rewritten_values
from tfgen.hosts.kustomize_items import Items
from tfgen.hosts.kustomize_validator import validated
from tfgen.hosts.kustomize_variants import kept_apart
from tfgen.hosts.resource_list import read_resource_list, resource_list
from tfgen.hosts.stream import finished, joined, on_its_own
from tfgen.jobfile import Overlay, is_job_file, is_overlay
from tfgen.jobfile.kinds import GENERATOR, OVERLAY, VALIDATOR
from tfgen.jobfile.rules import INVALID_SETTING
from tfgen.patch.overlaying import with_fresh_hashes
from tfgen.phrases import did_you_mean, listed, quoted
from tfgen.render.hashes import annotated

API_ANNOTATION = "tfgen.dev/api"
KINDS = (GENERATOR, OVERLAY, VALIDATOR)
_FIELDS = {OVERLAY: "transformers", VALIDATOR: "validators"}
# Kustomize mends references after its last function has run, and a parent may yet add a key.
_TOO_EARLY = ("stale-reference", "missing-key")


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
        return [], validated(config, expand(items.documents), _TOO_EARLY)

    api = dig(config.data, "metadata", "annotations", API_ANNOTATION) or "tfjob"
    rewritten = [*([] if written else [received]), *filter(is_job_file, items.documents)]
    findings = [finding for each in rewritten for finding in rewritten_values(each)]
    if is_overlay(config):
        overlays = [Overlay(each) for each in followed(config)]
        results = expand(kept_apart(items.documents), overlays=overlays)
        findings += unused_overlays(overlays, [*items.documents, *results])
    else:
        results = expand([*items.documents, _without_api(config)])
    # Kustomize's hash of a TrainJob would miss the pods, which are in its runtime.
    name = with_fresh_hashes if api == "trainjob" else items.for_kustomize_to_hash
    results = name(results)
    results, findings = finished(
        results,
        lambda each: items.is_changed(each) or (api != "tfjob" and each.kind == "TFJob"),
        findings,
        api,
        _TOO_EARLY,
    )
    return items.texts(results), findings


def _config_faults(config: Document, fields: Sequence[str]) -> Iterator[Finding]:
    # As a transformer, a validator would empty the build. As a generator, neither sees an object.
    if fields and (wanted := _FIELDS.get(config.kind, fields[0])) not in fields:
        message = f"a {config.kind} cannot work under `{fields[0]}:`"
        yield INVALID_SETTING.at(config.locate(("kind",)), message, f"List it under `{wanted}:`.")
    if config.kind not in KINDS:
        message = f"tfgen-krm cannot run a {quoted(config.kind)}{did_you_mean(config.kind, KINDS)}"
        yield INVALID_SETTING.at(config.locate(("kind",)), message, f"Use {listed(KINDS)}.")
    path = ("metadata", "annotations", API_ANNOTATION)
    if (api := dig(config.data, *path)) not in (None, *APIS):
        message = f"there is no API {quoted(api)}"
        yield INVALID_SETTING.at(config.locate(path), message, f"Use {listed(APIS)}.")


def _without_api(config: Document) -> Document:
    """A job file's annotations go to its TFJob."""
    return config.with_data(annotated(config.as_typed(), {API_ANNOTATION: None}))
