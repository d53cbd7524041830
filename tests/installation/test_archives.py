"""The wheel and the sdist hold all that git does of what they ship, and nothing else."""

import tarfile
import zipfile

import pytest

from tests.support.programs import run

# What the wheel takes from beside the package.
BUNDLED = ("jsonnet-lib/", "overlays/", "examples/gitops/", "examples/pytorch/", "examples/jax/")


@pytest.fixture(scope="module")
def tracked(checkout):
    return set(run("git", "ls-files", "-z", cwd=checkout, check=True).stdout.split("\0")[:-1])


def test_the_wheel_holds_the_package_and_its_bundled_folders(archives, tracked):
    with zipfile.ZipFile(archives["wheel"]) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    package = {name for name in tracked if name.startswith("tfgen/")}
    assert names == package | {f"tfgen/{name}" for name in tracked if name.startswith(BUNDLED)}


def test_the_sdist_holds_only_tracked_files(archives, tracked):
    with tarfile.open(archives["sdist"]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names - tracked == {"PKG-INFO"}
    assert {name for name in tracked if name.startswith(("tfgen/", *BUNDLED))} <= names
    assert [name for name in names if "clutter" in name or "__pycache__" in name] == []
