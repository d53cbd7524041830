"""Job files and mixins written in jsonnet, and the tree that they may read."""

import pytest

import tfgen
from tests.support.jobs import job_text, overlay_text, trainer, variables

JOB = """\
{
  apiVersion: 'tfgen.dev/v1',
  kind: 'TFJobGenerator',
  metadata: { name: 'mnist' },
  spec: {
    image: 'example.com/mnist:1',
    %s
  },
}
"""


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "secret.libsonnet").write_text("{}")
    (tmp_path / "repository/.git").mkdir(parents=True)
    (tmp_path / "repository/.git/config").write_text("token")
    (tmp_path / "repository/jobs").mkdir()
    (tmp_path / "repository/jobs/link.libsonnet").symlink_to(tmp_path / "secret.libsonnet")
    return tmp_path / "repository"


def write(path, text):
    path.write_text(text)
    return path


def refusal(*files, **options):
    with pytest.raises(tfgen.InputError) as caught:
        tfgen.generate(*files, **options)
    [finding] = caught.value.findings
    return finding


def test_jsonnet_gives_the_same_as_yaml(repository):
    write(repository / "rate.libsonnet", "0.1")
    jsonnet = JOB % "args: { rate: import '../rate.libsonnet', deep: true }, gpu: 1 + 1,"
    yaml = job_text("args: {rate: 0.1, deep: true}\ngpu: 2")
    assert (
        tfgen.generate(write(repository / "jobs/job.jsonnet", jsonnet)).to_yaml()
        == tfgen.generate(write(repository / "jobs/job.yaml", yaml)).to_yaml()
    )


def test_mixins_come_last_and_may_use_the_library(repository):
    write(repository / "a.libsonnet", "(import 'tfgen.libsonnet').env({ RATE: 0.1, A: 'mixin' })")
    function = "function(job) job { metadata+: { labels: { was: job.metadata.name } } }"
    write(repository / "jobs/b.libsonnet", function)
    file = write(repository / "jobs/job.yaml", job_text("env: {A: job}\nmixins: [b.libsonnet]"))
    overlay = write(repository / "overlay.yaml", overlay_text("mixins: [a.libsonnet]"))
    [job] = tfgen.generate(file, overlays=[overlay]).objects
    assert variables(job) == {"A": "mixin", "RATE": "0.1"}
    assert job["metadata"]["labels"] == {"was": "mnist"}


@pytest.mark.parametrize(
    ("field", "rule", "words"),
    [
        ("gpu: error 'no quota',", "jsonnet-error", "no quota"),
        ("gpu: 1 1,", "jsonnet-error", "expected"),
        ("gpus: 1,", "unknown-setting", "did you mean `gpu`"),
        ("gpu: import 'absent.libsonnet',", "jsonnet-error", "no such file"),
        ("args: [importstr '../../secret.txt'],", "outside-root", "secret.txt"),
        ("args: [importstr '../.git/config'],", "outside-root", ".git"),
        ("env: import 'link.libsonnet',", "outside-root", "link"),
    ],
)
def test_a_fault_in_jsonnet_has_its_line(repository, field, rule, words):
    finding = refusal(write(repository / "jobs/job.jsonnet", JOB % field))
    assert (finding.rule, finding.line) == (rule, 7)
    assert words in finding.message


@pytest.mark.parametrize("name", ["../../secret.libsonnet", "link.libsonnet", "{absolute}"])
def test_a_mixin_outside_the_tree_is_refused_until_the_root_holds_it(repository, name):
    name = name.format(absolute=repository.parent / "secret.libsonnet")
    file = write(repository / "jobs/job.yaml", job_text(f"mixins: ['{name}']"))
    assert refusal(file).rule == "outside-root"
    [job] = tfgen.generate(file, root=repository.parent).objects
    assert trainer(job)["image"] == "example.com/mnist:1"


@pytest.mark.parametrize("mixin", ["[]", "{ spec: 3 }", "{ kind: 'Other' }", "function(a, b) a"])
def test_a_mixin_that_spoils_the_job_is_an_error(repository, mixin):
    write(repository / "a.libsonnet", mixin)
    with pytest.raises(tfgen.InputError):
        tfgen.generate(write(repository / "job.yaml", job_text("mixins: [a.libsonnet]")))


def test_jsonnet_that_eats_memory_is_stopped(repository):
    code = "std.foldl(function(text, _) text + text, std.range(1, 40), 'x')"
    assert refusal(write(repository / "job.jsonnet", code)).rule == "limit-exceeded"
