"""The package is built once, and installed in turn in one environment that began empty."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.programs import REPOSITORY, program, run

# A working checkout has these, and no archive may.
CLUTTER = (".venv", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", "dist")


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("source") / "tfgen"
    shutil.copytree(REPOSITORY, folder, ignore=shutil.ignore_patterns(".git", *CLUTTER))
    for name in (*CLUTTER, "tfgen/__pycache__", "examples/gitops/__pycache__"):
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "clutter.txt").touch()
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.com"
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]):
        run(*git, *step, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def archives(checkout, tmp_path_factory):
    """Each is built from the checkout itself, so that neither hides the other's clutter."""
    folder = tmp_path_factory.mktemp("dist")
    run("python", "-m", "build", "--sdist", "--wheel", "--outdir", folder, checkout, check=True)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


class Environment:
    def __init__(self, folder):
        self.folder = folder
        run("python", "-m", "venv", "--without-pip", folder, check=True)

    def install(self, requirement):
        """Only the dependencies stay from an earlier installation."""
        pip = "python", "-m", "pip", "--python", self.folder, "--disable-pip-version-check"
        run(*pip, "uninstall", "--yes", "tfjob-gen", check=True)
        for leftover in self.folder.glob("lib/*/site-packages/tfgen"):
            shutil.rmtree(leftover)
        run(*pip, "install", "--no-compile", requirement, check=True)

    def __call__(self, name, *arguments):
        """The output of a program for which no other tfgen is on the PATH."""
        own = self.folder / "bin"
        path = own / name if name in ("tfgen", "python") else program(name)
        home = Path.cwd() / "home"
        variables = {
            "PATH": os.pathsep.join([str(own), os.defpath]),
            "PYTHONPATH": "",
            "XDG_CONFIG_HOME": home / "config",
            "XDG_DATA_HOME": home / "data",
        }
        return run(str(path), *arguments, env=variables, check=True).stdout


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("installed") / "my venv")
    yield environment
    shutil.rmtree(environment.folder)


@pytest.fixture(scope="module", params=["wheel", "sdist", "git"])
def installed(request, environment, archives, checkout):
    environment.install(archives.get(request.param) or f"git+{checkout.as_uri()}")
    return environment


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
