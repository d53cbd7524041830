"""Downloads the upstream manifests that the test clusters install. `make manifests` runs it.

The checksum covers the YAML files of one folder of a release, since GitHub does not promise that
an archive keeps its bytes.
"""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import yaml

from tests.support.programs import DOWNLOADED, SEARCH_PATH


class Release(NamedTuple):
    repository: str
    tag: str
    folder: str
    sha256: str
    # Each file to write, and the file or kustomization in the folder that it is made from.
    outputs: dict[str, str]
    # Files of our own, laid over the folder.
    changes: dict[str, str] | None = None


ARGO_WITHOUT_ITS_SERVER = """
namespace: argo
resources:
  - namespace.yaml
  - ../base/crds/minimal
  - ../base/workflow-controller
  - ../cluster-install-no-crds/workflow-controller-rbac
"""
RELEASES = (
    Release(
        "kubeflow/trainer",
        "v1.9.4",
        "manifests",
        "dddf2ad99c14aeaac71e3dfb89e326a31cb30879863fb2b206c13897c0554b09",
        {"operator.yaml": "overlays/standalone"},
    ),
    Release(
        "kubernetes-sigs/jobset",
        "v0.12.0",
        "config",
        "906e13964844c4c2f42a4b1a1cd4fd9e35f798c1bd81a2107cdb20950f8e45dc",
        {"jobset.yaml": "default"},
    ),
    Release(
        "kubeflow/trainer",
        "v2.3.0",
        "manifests",
        "9f4e5f7d98a38dcda6707e91f566fbbebe27be8384363701962e354f5c82be4d",
        {"trainer.yaml": "overlays/manager", "trainer-runtimes.yaml": "overlays/runtimes"},
        # The original downloads JobSet again, with no checksum.
        {"third-party/jobset/kustomization.yaml": "resources: []"},
    ),
    Release(
        "argoproj/argo-workflows",
        "v4.0.5",
        "manifests",
        "36d99e69c7dcbb2779b1e0deaa7f3404de306dadfcb358c802613d1205fbb100",
        {"argo.yaml": "tests"},
        {
            "tests/kustomization.yaml": ARGO_WITHOUT_ITS_SERVER,
            "tests/namespace.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: argo}}",
        },
    ),
    Release(
        "kubeflow/mpi-operator",
        "v0.8.0",
        "manifests/base",
        "57bd028adceff07782d83207f9a1dcbce0b568ffc306f9073e17c89a7f766b55",
        {"mpijobs-v2beta1.crd.yaml": "kubeflow.org_mpijobs.yaml"},
    ),
    Release(
        "kubeflow/katib",
        "v0.19.0",
        "manifests/v1beta1/components/crd",
        "a1ca3afac0eb2699817712c3558f0b9d1421918dee99db7d120fe90a1fff0b0d",
        {"experiments.crd.yaml": "experiment.yaml"},
    ),
)


def checksum(files):
    """The SHA-256 of what `sha256sum` prints for the files, sorted by name."""
    lines = [f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files)]
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def download(target, releases=RELEASES, site="https://github.com"):
    """Writes `controllers/` and `upstream/`, as in ../shared, once every checksum is right."""
    texts = {}
    for release in releases:
        texts |= _built(release, _files(release, site))
    shutil.rmtree(target, ignore_errors=True)
    for folder in ("controllers", "upstream"):
        (target / folder).mkdir(parents=True)
    for name, text in texts.items():
        (target / "controllers" / name).write_bytes(text)
        for each in yaml.load_all(text, yaml.CSafeLoader):
            if each["kind"] == "CustomResourceDefinition":
                file = target / "upstream" / f"{each['spec']['names']['plural']}.crd.yaml"
                file.write_text(yaml.dump(each, Dumper=yaml.CSafeDumper))


def _files(release, site):
    address = f"{site}/{release.repository}/archive/refs/tags/{release.tag}.tar.gz"
    files = {}
    try:
        with (
            urllib.request.urlopen(address, timeout=60) as response,
            tarfile.open(fileobj=response, mode="r|gz") as archive,
        ):
            for member in archive:
                path = PurePosixPath(member.name.partition("/")[2])
                if (
                    member.isfile()
                    and path.suffix == ".yaml"
                    and path.is_relative_to(release.folder)
                ):
                    name = str(path.relative_to(release.folder))
                    files[name] = archive.extractfile(member).read()
    except (OSError, tarfile.TarError) as error:
        sys.exit(f"Cannot download {address}: {error}")
    if (found := checksum(files)) != release.sha256:
        sys.exit(f"{release.folder}/ in {address} has the checksum {found}, not {release.sha256}.")
    return files


def _built(release, files):
    kustomize = shutil.which("kustomize", path=SEARCH_PATH) or sys.exit(
        "Run `make programs` first."
    )
    changes = {name: text.encode() for name, text in (release.changes or {}).items()}
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in (files | changes).items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
        return {
            name: files.get(part)
            or subprocess.check_output([kustomize, "build", Path(scratch, part)])
            for name, part in release.outputs.items()
        }


if __name__ == "__main__":
    download(DOWNLOADED)
    print(f"The manifests are in {DOWNLOADED}.")
