import pytest

from tests.config.repository import Repository


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """The working folder, which looks like the top of a git work tree."""
    (tmp_path / "repo/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repo")
    return Repository(tmp_path / "repo")
