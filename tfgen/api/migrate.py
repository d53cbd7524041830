"""`tfgen.migrate_files`: old TFJobs and ksonnet apps to today's API, and jobs to other APIs."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfgen.documents import Source
from tfgen.findings import TfgenError
from tfgen.migrate.conversion import OTHER_APIS
from tfgen.migrate.downgrade import OLD_TARGETS
from tfgen.migrate.inputs import MigratedFile as MigratedFile
from tfgen.migrate.inputs import migrate_paths
from tfgen.migrate.ksonnet import is_app, migrate_app
from tfgen.phrases import listed, quoted

if TYPE_CHECKING:
    from tfgen.build import Input, Settings

TARGETS = ("v1", *OLD_TARGETS, *OTHER_APIS)


class OptionError(TfgenError):
    """The options do not fit each other, or the kind of input."""


def migrate_files(
    *paths: "Input",
    to: str = "v1",
    write: bool = False,
    validate: bool = True,
    environment: str | None = None,
    components: Sequence[str] = (),
    settings: "Settings" = (),
) -> list[MigratedFile]:
    """Migrates files, folders of them, dicts, or one ksonnet app.

    Each file stands alone: one with errors has them in its `findings` and is never written.
    `environment`, `components` and `settings` (`component.param=value`) are for a ksonnet app.
    """
    if to not in TARGETS:
        raise OptionError(f"cannot migrate to {quoted(to)}; choose {listed(TARGETS)}")
    if to in OTHER_APIS and not validate:
        raise OptionError(f"only a validated job can be converted to {quoted(to)}")
    files = [each for each in paths if isinstance(each, str | os.PathLike)]
    sources = [_as_source(each) for each in paths if not isinstance(each, str | os.PathLike)]
    if isinstance(settings, Mapping):
        settings = [
            f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in settings.items()
        ]
    if any(map(is_app, files)):
        if len(paths) > 1 or write:
            raise OptionError("a ksonnet app is migrated alone, to standard output")
        text, findings = migrate_app(
            Path(files[0]), to, validate, environment, components, settings
        )
        return [MigratedFile(str(files[0]), "", text, findings)]
    if environment or components or settings:
        raise OptionError("--env, --component and --set need the folder of a ksonnet app")
    if write and (sources or "-" in files):
        raise OptionError(f"{'a dict' if sources else 'standard input'} cannot be written in place")
    migrated = migrate_paths(files, to, validate, sources)
    return [each.saved() if write else each for each in migrated]


def _as_source(given: "Input") -> Source:
    from tfgen.build.reading import as_source  # files are migrated without the build's imports

    return as_source(given)
