"""`tfgen.migrate_files`: old TFJobs and ksonnet apps to today's API, and jobs to other APIs."""

from collections.abc import Sequence
from pathlib import Path

from tfgen.documents import StrPath
from tfgen.findings import TfgenError
from tfgen.migrate.conversion import OTHER_APIS
from tfgen.migrate.downgrade import OLD_TARGETS
from tfgen.migrate.inputs import MigratedFile as MigratedFile
from tfgen.migrate.inputs import migrate_paths
from tfgen.migrate.ksonnet import is_app, migrate_app
from tfgen.phrases import listed, quoted

TARGETS = ("v1", *OLD_TARGETS, *OTHER_APIS)


class OptionError(TfgenError):
    """The options do not fit each other, or the kind of input."""


def migrate_files(
    *paths: StrPath,
    to: str = "v1",
    write: bool = False,
    validate: bool = True,
    environment: str | None = None,
    components: Sequence[str] = (),
    settings: Sequence[str] = (),
) -> list[MigratedFile]:
    """Migrates files, folders of them, or one ksonnet app.

    Each file stands alone: one with errors has them in its `findings` and is never written.
    `environment`, `components` and `settings` (`component.param=value`) are for a ksonnet app.
    """
    if to not in TARGETS:
        raise OptionError(f"cannot migrate to {quoted(to)}; choose {listed(TARGETS)}")
    if to in OTHER_APIS and not validate:
        raise OptionError(f"only a validated job can be converted to {quoted(to)}")
    if any(map(is_app, paths)):
        if len(paths) > 1 or write:
            raise OptionError("a ksonnet app is migrated alone, to standard output")
        text, findings = migrate_app(
            Path(paths[0]), to, validate, environment, components, settings
        )
        return [MigratedFile(str(paths[0]), "", text, findings)]
    if environment or components or settings:
        raise OptionError("--env, --component and --set need the folder of a ksonnet app")
    if write and "-" in paths:
        raise OptionError("standard input cannot be written in place")
    return [each.saved() if write else each for each in migrate_paths(paths, to, validate)]
