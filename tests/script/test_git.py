"""The clone container's command, with the local git and repositories made here."""

import base64
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support.operator import refusals
from tests.support.programs import run


def git(folder, *arguments):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    return run("git", *identity, *arguments, cwd=folder, check=True).stdout.strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("git") / "it's $(HOME) $$; here"
    folder.mkdir()
    git(folder, "init", "--initial-branch=main")
    for version in (1, 2, 3):
        (folder / "train.py").write_text(f"def run(ctx): return dict(version={version})")
        git(folder, "add", ".")
        git(folder, "commit", "--message=Change")
        git(folder, "tag", "--annotate", f"v{version}", "--message=Release")
    git(folder, "branch", "odd/$(HOME);x", "v2")
    git(folder, "update-server-info")
    return folder


@pytest.fixture
def cloning(project):
    def pod(url, secrets=None, **fields):
        code = {"git": url, "entrypoint": "train:run"} | fields
        objects = project.objects(code=code, outputs=["version"])
        return project.pods(objects, secrets=secrets)["worker-0"]

    return pod


@pytest.mark.parametrize(
    ("revision", "version"), [(None, 3), ("main", 3), ("v1", 1), ("odd/$(HOME);x", 2)]
)
def test_branches_and_tags(cloning, repository, revision, version):
    pod = cloning(f"file://{repository}", **({"revision": revision} if revision else {}))
    assert pod.run() == 0, pod.output
    assert pod.outputs == {"version": version}


@pytest.mark.parametrize("length", [40, 8])
def test_a_commit_even_when_the_container_runs_again(cloning, repository, length):
    commit = git(repository, "rev-parse", "main~1")
    pod = cloning(f"file://{repository}", revision=commit[:length])
    assert (pod.run(), pod.run()) == (0, 0), pod.output
    assert pod.outputs == {"version": 2}
    assert f"running commit {commit}" in pod.output


def test_an_unknown_revision_fails_the_pod(cloning, repository):
    pod = cloning(f"file://{repository}", revision="v9")
    assert pod.run() != 0
    assert "v9" in pod.output
    assert pod.message == ""


class Private(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:t $(k) %s').decode()}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        return self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def private_url(repository, tmp_path):
    """A repository whose train.py is in a submodule, both behind a password."""
    served = tmp_path / "served"
    (served / "app").mkdir(parents=True)
    (served / "lib.git").symlink_to(repository / ".git")
    (served / "app.git").symlink_to("app/.git")
    (served / "app/.gitmodules").write_text('[submodule "lib"]\npath = lib\nurl = ../lib.git\n')
    commit = git(repository, "rev-parse", "main~1")
    git(served / "app", "init", "--initial-branch=main")
    git(served / "app", "add", ".")
    git(served / "app", "update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
    git(served / "app", "commit", "--message=Start")
    git(served / "app", "update-server-info")
    with HTTPServer(("127.0.0.1", 0), partial(Private, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/app.git"
        server.shutdown()


def test_a_password_from_the_secret(cloning, private_url):
    secrets = {"login": {"username": b"me\n", "password": b"t $(k) %s"}}
    allowed = cloning(private_url, secrets, secret="login", path="lib")
    assert (allowed.run(), cloning(private_url).run()) == (0, 128), allowed.output
    assert allowed.outputs == {"version": 2}
    assert (
        "$(k)" not in allowed.output + (allowed.volumes["tfgen-code"] / ".git/config").read_text()
    )
    assert "tfgen-git-secret" not in str(allowed.spec["containers"])


def test_a_key_from_the_secret(cloning, repository):
    secrets = {"key": {"ssh-privatekey": b"", "known_hosts": b""}}
    pod = cloning(f"git@git.example.com:{repository}", secrets, secret="key")
    stand_in = pod.folder / "bin/ssh"
    stand_in.write_text('#!/bin/sh\necho "$@" >&2\nfor last; do :; done\nexec sh -c "$last"\n')
    stand_in.chmod(0o755)
    assert pod.run() == 0, pod.output
    folder = pod.volumes["tfgen-git-secret"]
    assert f"-i {folder}/ssh-privatekey -o UserKnownHostsFile={folder}/known_hosts" in pod.output
    assert pod.spec["initContainers"][0]["securityContext"] == {"runAsUser": 65534}


def test_every_pod_meets_the_restricted_level(project, cluster):
    objects = project.objects(
        code={
            "git": "git@example.com:a",
            "secret": "key",
            "entrypoint": "a:b",
            "requirements": ["a"],
        },
        prepare=[{"name": "fetch", "command": ["python3", "fetch.py"]}],
        tensorboard={"logDir": "gs://logs"},
        security="restricted",
    )
    namespace = cluster.namespace(labels={"pod-security.kubernetes.io/enforce": "restricted"})
    objects += [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": template["spec"]}
        for each in objects
        if (template := each.get("spec", {}).get("template"))
    ]
    for each in objects:
        each["metadata"]["namespace"] = namespace
    assert refusals(cluster, objects) == []
