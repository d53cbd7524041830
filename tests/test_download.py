"""`make manifests`, against a server on loopback."""

import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import yaml

from tests.support.download import Release, checksum, download
from tests.support.programs import program

DEFINITION = b"""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {names: {plural: widgets}}
"""
FILES = {"base/crd.yaml": DEFINITION, "base/kustomization.yaml": b"resources: [crd.yaml]"}
RELEASE = Release("acme/widgets", "v1", "config", checksum(FILES), {"widgets.yaml": "base"})


@pytest.fixture
def site(tmp_path):
    program("kustomize")
    folder = tmp_path / "site/acme/widgets/archive/refs/tags"
    folder.mkdir(parents=True)
    for tag, files in (("v1", FILES), ("v2", FILES | {"base/crd.yaml": DEFINITION + b"# moved"})):
        with tarfile.open(folder / f"{tag}.tar.gz", "w:gz") as archive:
            named = {f"config/{name}": content for name, content in files.items()}
            for name, content in (named | {"docs/other.yaml": b""}).items():
                member = tarfile.TarInfo(f"widgets-{tag}/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_release_is_built_and_its_definitions_are_set_apart(site, tmp_path):
    download(tmp_path / "out", [RELEASE], site)
    for name in ("controllers/widgets.yaml", "upstream/widgets.crd.yaml"):
        assert yaml.safe_load((tmp_path / "out" / name).read_text()) == yaml.safe_load(DEFINITION)


@pytest.mark.parametrize(
    ("tag", "message"), [("v2", f"has the checksum .*, not {RELEASE.sha256}"), ("v3", "404")]
)
def test_a_changed_or_missing_release_leaves_nothing(site, tmp_path, tag, message):
    with pytest.raises(SystemExit, match=message):
        download(tmp_path / "out", [RELEASE, RELEASE._replace(tag=tag)], site)
    assert not (tmp_path / "out").exists()
