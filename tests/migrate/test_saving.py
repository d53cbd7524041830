import errno
import os

import pytest

from tests.migrate.test_command import EXAMPLE, migrate, written
from tfgen.api.migrate import migrate_files
from tfgen.documents.editor import edited_file
from tfgen.migrate import inputs

OLD = EXAMPLE.read_text()


def test_a_failed_write_loses_no_notes_and_stops_no_other_file(tmp_path, monkeypatch):
    first, second, third = (written(tmp_path / f"{name}.yaml", OLD) for name in "abc")
    write = edited_file.write_atomically

    def write_unless_second(path, content):
        if path.name == second.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, content)

    monkeypatch.setattr(edited_file, "write_atomically", write_unless_second)
    result = migrate(tmp_path, "--write")
    assert result.exit_code == 1
    assert f"{first}:6:1: warning: wrote `runPolicy.cleanPodPolicy: All`" in result.stderr
    assert f"{second}:1:1: error: cannot write the file: No space left" in result.stderr
    assert result.stderr.endswith("2 files migrated, 0 unchanged, 1 left alone for errors\n")
    assert [each.read_text() == OLD for each in (first, second, third)] == [False, True, False]


def test_an_edit_saved_during_the_run_stays(tmp_path, monkeypatch):
    file = written(tmp_path / "job.yaml", OLD)
    migrate_source = inputs.migrate_source

    def while_the_user_saves(*arguments):
        file.write_text(OLD + "# mine\n")
        return migrate_source(*arguments)

    monkeypatch.setattr(inputs, "migrate_source", while_the_user_saves)
    (result,) = migrate_files(file, write=True)
    assert (result.ok, result.changed, result.findings[0].rule) == (False, False, "file-not-saved")
    assert file.read_text() == OLD + "# mine\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays(tmp_path):
    file = written(tmp_path / "job.yaml", OLD)
    os.chown(file, 1234, 5678)
    assert migrate_files(file, write=True)[0].changed
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_link_to_itself_is_named(tmp_path):
    (tmp_path / "loop.yaml").symlink_to("loop.yaml")
    file = written(tmp_path / "job.yaml", OLD)
    result = migrate(tmp_path, "--write")
    assert "loop.yaml:1:1: error: cannot read the file: Too many levels" in result.stderr
    assert file.read_text() != OLD
