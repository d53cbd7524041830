"""`code.files`: what reaches the pod, and what is refused."""

import json
import os
import shutil

import pytest
import yaml

from tests.script.kubelet import config_map_files
from tests.support.operator import refusals
from tests.support.programs import REPOSITORY, run
from tfgen import InputError, generate
from tfgen.documents import to_yaml

AWKWARD = {
    "pkg/crlf.py": b"a = 1\r\nb = 2\r\n",
    "pkg/bom.txt": b"\xef\xbb\xbfmarked\n",
    "pkg/every.bin": bytes(range(256)),
    "pkg/latin.txt": b"caf\xe9\n",
    "pkg/données 数据.txt": "é 😀 \u2028 \x85".encode(),
    "pkg/emoji.txt": "😀 é\n".encode(),
    "pkg/__init__.py": b"",
    "pkg/a/b.txt": b"  indented \n\ttab\n---\n\n\n",
    "pkg/a_b.txt": b"no",
    "pkg/$(HOME) it's: #1": b"$(HOME) ${name} $$",
    "pkg/template.py": b'f"{{workflow.name}}"\n',
    f"pkg/{'long' * 60}/{'name' * 60}": b"010",
    "tfgen.bootstrap.py": b"not the runtime\n",
    "data[1].csv": b"1e-3",
}


def config_maps(objects):
    return [each for each in objects if each["kind"] == "ConfigMap"]


def pod_spec(objects, role="Worker"):
    job = next(each for each in objects if each["kind"] == "TFJob")
    return job["spec"]["tfReplicaSpecs"][role]["template"]["spec"]


def shipped(objects):
    volume = next(each for each in pod_spec(objects)["volumes"] if each["name"] == "tfgen-code")
    (config_map,) = config_maps(objects)
    assert volume["configMap"]["name"] == config_map["metadata"]["name"]
    return config_map_files(config_map, volume["configMap"]["items"])


@pytest.fixture
def awkward(project):
    project.write(AWKWARD | {"run.sh": "#!/bin/sh\n"})
    (project.folder / "run.sh").chmod(0o744)
    return project.objects(code={"files": ["pkg", "run.sh", "tfgen.*", "data[1].csv"]})


def test_files_come_back_from_the_api_server_byte_for_byte(awkward, cluster):
    text = to_yaml(awkward)
    assert "{{" not in text
    stored = json.loads(cluster.admit_text(to_yaml(config_maps(awkward))).stdout)
    expected = {path: (content, 0o644) for path, content in AWKWARD.items()}
    assert shipped([stored, awkward[-1]]) == expected | {"run.sh": (b"#!/bin/sh\n", 0o755)}
    assert refusals(cluster, awkward) == []


def test_files_pass_through_kustomize(awkward, tmp_path):
    (tmp_path / "all.yaml").write_text(to_yaml(awkward), encoding="utf-8")
    (tmp_path / "kustomization.yaml").write_text("resources: [all.yaml]\n")
    built = run("kustomize", "build", tmp_path, check=True).stdout
    assert shipped(list(yaml.safe_load_all(built))) == shipped(awkward)


@pytest.mark.parametrize("pattern", [".", "**", "**/*", "*"])
def test_hidden_files_and_caches_are_not_swept_in(project, pattern):
    junk = [".env", ".git/config", "src/.env", "src/.cache/a.py", "src/__pycache__/a.txt"]
    junk += ["src/a.pyc", "env/pyvenv.cfg", "env/lib/b.py", "node_modules/c.js"]
    project.write(dict.fromkeys([*junk, "src/a.py"], "x"))
    assert set(shipped(project.objects(code={"files": [pattern]}))) - {"job.yaml"} == {"src/a.py"}


def test_a_hidden_file_is_shipped_when_named(project):
    project.write({".flags": "x"})
    assert set(shipped(project.objects(code={"files": [".flags"]}))) == {".flags"}


def test_paths_above_the_job_file_lose_their_leading_dots(project):
    project.write({"lib/util.py": "", "jobs/train.py": ""})
    file = project.job_file("jobs/job.yaml", code={"files": ["train.py", "../lib"]})
    assert set(shipped(generate(file, root=project.folder).objects)) == {"train.py", "lib/util.py"}
    project.write({"jobs/lib/util.py": ""})
    file = project.job_file("jobs/job.yaml", code={"files": ["lib", "../lib"]})
    with pytest.raises(InputError, match="two different files would be shipped as `lib/util"):
        generate(file, root=project.folder)


def test_an_overlays_files_are_relative_to_it(project):
    overlay = "apiVersion: tfgen.dev/v1\nkind: TFJobOverlay\nspec: {code: {files: [a.py]}}\n"
    project.write({"a.py": "job's", "team/a.py": "team's", "team/overlay.yaml": overlay})
    manifests = generate(project.job_file(), overlays=[project.folder / "team/overlay.yaml"])
    assert shipped(manifests.objects)["a.py"][0] == b"team's"


@pytest.mark.parametrize(
    "name", ["../secret.txt", "link.txt", "folder", "fold*", "outside", ".git/config", "inner"]
)
def test_nothing_outside_the_root_is_read(project, name):
    project.write({"folder/a.py": "", ".git/config": "", "inner/a.py": ""})
    secret = project.folder.parent / "secret.txt"
    secret.write_text("secret")
    (project.folder / "link.txt").symlink_to(secret)
    (project.folder / "folder/link.txt").symlink_to(secret)
    (project.folder / "outside").symlink_to(secret.parent)
    (project.folder / "inner/config").symlink_to("../.git/config")
    finding = project.fault(code={"files": [name]})
    assert (finding.rule, finding.path) == ("outside-root", "spec.code.files[0]")


def test_links_inside_the_root_are_followed(project):
    project.write({"common/util.py": "x", "src/a.py": ""})
    (project.folder / "src/common").symlink_to("../common")
    assert shipped(project.objects(code={"files": ["src"]}))["src/common/util.py"][0] == b"x"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.symlink_to("."), "a link to a folder that holds it"),
        (lambda path: path.symlink_to("gone"), "cannot read `src/odd`: No such file"),
        (lambda path: path.symlink_to("odd"), "cannot read `src/odd`"),
        (os.mkfifo, "neither a file nor a folder"),
        (lambda path: path.with_name(os.fsdecode(b"caf\xe9")).touch(), "cannot hold a file named"),
        (lambda path: path.mkdir(), "`src` has no file to ship"),
    ],
)
def test_what_cannot_be_shipped_is_named(project, make, message):
    (project.folder / "src").mkdir()
    make(project.folder / "src/odd")
    assert message in project.fault(code={"files": ["src"]}).message


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"files": ["trian.py"]}, "no file matches `trian.py`"),
        ({"files": ["train.py"], "git": "https://a/b"}, "not both"),
        ({"revision": "main"}, "`revision`"),
        ({"files": ["train.py"], "entrypoint": "trian:run"}, "did you mean `train`?"),
        ({"files": ["src"], "entrypoint": "fit:run"}, "did you mean `src.fit`?"),
        ({"files": ["train.py"], "entrypoint": "train.py:run"}, "is a file's name"),
        ({"entrypoint": "train"}, "MODULE:FUNCTION"),
        ({"files": ["train.py"], "path": "lib"}, "no shipped file is in the folder `lib`"),
        ({"files": ["train.py"], "path": "/data"}, "a folder within them"),
        ({"path": "src"}, "must be an absolute path"),
        ({"requirements": ["pandas"]}, "a role has none"),
        ({"requirements": ["--index-url=x"], "entrypoint": "a:b"}, "a requirement such as"),
        ({"files": ["src"], "entrypoint": "src.fit:b", "requirements": "r.txt"}, "not shipped"),
        ({"git": "--help"}, "a repository's URL"),
        ({"git": "https://a/b", "revision": "--help"}, "a commit, tag or branch"),
    ],
)
def test_faults_in_the_fields(project, fields, message):
    project.write({"train.py": "", "src/fit.py": ""})
    finding = project.fault(code=fields)
    assert message in finding.message + finding.fix
    assert finding.path.startswith("spec.code")


def test_an_entrypoint_excludes_the_jobs_command_but_not_a_roles(project):
    code = {"entrypoint": "train:run"}
    assert project.fault(code=code, command=["a"]).rule == "conflicting-settings"
    objects = project.objects(code=code, roles={"chief": 1, "worker": {"command": ["a"]}})
    assert pod_spec(objects)["containers"][0]["command"] == ["a"]
    assert pod_spec(objects, "Chief")["containers"][0]["command"][-1] == "train:run"


def test_the_name_follows_the_content(project):
    def name(**spec):
        objects = project.objects(code={"files": ["a.py"]}, **spec)
        return config_maps(objects)[0]["metadata"]["name"]

    project.write({"a.py": "1"})
    first = name()
    assert name(args=["x"], run={"naming": "hash"}) == first
    project.write({"a.py": "2"})
    second = name()
    (project.folder / "a.py").chmod(0o755)
    assert len({first, second, name()}) == 3


def test_a_sweep_has_one_config_map(project):
    project.write({"train.py": "def run(): pass"})
    code = {"files": ["train.py"], "entrypoint": "train:run"}
    objects = project.objects(code=code, env={"PYTHONPATH": "/lib"}, sweep={"args.n": [1, 2, 3]})
    assert [each["kind"] for each in objects] == ["ConfigMap", "TFJob", "TFJob", "TFJob"]
    for job in objects[1:]:
        assert set(shipped([objects[0], job])) == {"train.py"}
        assert pod_spec([job])["containers"][0]["env"][0]["value"] == "/tfgen/code:/lib"


def largest(project, fill):
    """The objects for the largest number that `fill` can be given."""
    low, high, objects = 0, 2**18, None
    while high - low > max(1, low // 1000):
        middle = (low + high) // 2 if low else high // 4
        try:
            objects, low = project.objects(code=fill(middle)), middle
        except InputError as error:
            assert [each.rule for each in error.findings] == ["code-too-large"]
            assert "`code.git`" in error.findings[0].fix
            high = middle
    return objects


@pytest.mark.parametrize("unit", [b"a", b'<"\n', b"\xff"])
def test_the_size_limit_is_that_of_kubectl_apply(project, cluster, unit):
    def fill(count):
        project.write({"data": unit * count})
        return {"files": ["data"], "entrypoint": "train:run"}

    def apply(config_map):
        flags = "--dry-run=server", "--filename=-"
        return cluster.kubectl("apply", *flags, stdin=to_yaml([config_map]), check=False)

    (config_map,) = config_maps(largest(project, fill))
    assert apply(config_map).returncode == 0
    config_map["data"]["more"] = "a" * 2500
    assert "Too long" in apply(config_map).stderr


def test_the_most_files_that_are_accepted_can_be_applied(project, cluster):
    project.write({f"package/module_{number:04}.py": "" for number in range(1000)})
    finding = project.fault(code={"files": ["package"]})
    assert finding.rule == "code-too-large"
    count = int(finding.message.split()[3]) - 1
    for number in range(count, 1000):
        (project.folder / f"package/module_{number:04}.py").unlink()
    roles = {"chief": 1, "worker": 1, "ps": 1, "evaluator": 1}
    objects = project.objects(code={"files": ["package"]}, roles=roles)
    cluster.kubectl("apply", "--dry-run=server", "--filename=-", stdin=to_yaml(objects))
    assert count > 500


def test_a_kustomize_prefix_reaches_every_reference(project, tmp_path):
    project.write({"train.py": "def run(): pass"})
    code = {"files": ["train.py"], "entrypoint": "train:run"}
    (tmp_path / "all.yaml").write_text(to_yaml(project.objects(code=code)))
    shutil.copytree(REPOSITORY / "overlays/references", tmp_path / "references")
    kustomization = "resources: [all.yaml]\ncomponents: [references]\nnamePrefix: dev-\n"
    (tmp_path / "kustomization.yaml").write_text(kustomization)
    built = list(yaml.safe_load_all(run("kustomize", "build", tmp_path, check=True).stdout))
    assert config_maps(built)[0]["metadata"]["name"].startswith("dev-demo-code-")
    assert project.pods(built)["worker-0"].run() == 0


IGNORING = {
    ".gitignore": "\ufeffsettings.py\r\n*.log\r\n!\r\nbuild/\r\n",
    "settings.py": "KEY = 'secret'",
    "train.py": "",
    "data/a.csv": "",
    "lib/.gitignore": "!keep.log\n/local.py\n",
    "lib/keep.log": "",
    "lib/other.log": "",
    "lib/local.py": "",
    "build/made.py": "",
    "build/settings.py": "",
}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ({"files": ["."], "exclude": ["data", "*.yaml"]}, {"train.py", "lib/keep.log"}),
        ({"files": ["**/*.py"]}, {"train.py"}),
        ({"files": ["lib", "settings.py"]}, {"lib/keep.log", "settings.py"}),
        ({"files": ["*.py", "data/a.csv"], "exclude": ["data"]}, {"train.py", "data/a.csv"}),
        ({"files": ["build"]}, {"build/made.py"}),
    ],
)
def test_gitignore_and_exclude_leave_out_all_but_what_is_named(project, code, expected):
    project.write(IGNORING)
    assert set(shipped(project.objects(code=code))) == expected
