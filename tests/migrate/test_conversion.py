"""`migrate --to jobset` and `--to trainjob` on files: other kinds, comments, and what is left."""

import re
import shutil
import textwrap
from functools import cache

import pytest
import yaml

from tests.migrate.test_command import APP, migrate, written
from tfgen.api.migrate import migrate_files

COMMENTED = """\
# above the job
apiVersion: kubeflow.org/v1
kind: TFJob  # the kind
metadata:
  # about the name
  name: ranker
  labels: {team: search}  # who pays
spec:
  runPolicy:
    cleanPodPolicy: Running  # saves money
    activeDeadlineSeconds: 600  # ten minutes
  tfReplicaSpecs:
    # about the workers
    Worker:
      replicas: 2  # one for each shard
      #no space
      restartPolicy: Never
      template:
        spec:
          containers:
            # about the trainer
            - name: tensorflow  # the operator's name
              image: example.com/ranker:1  # pinned
              env:
                # about the mode
                - {name: MODE, value: "no"}
                - name: RATE
                  value: "1e-3"  # tuned
              args:
                # about the flag
                - "--tag=a # no comment"
                - --fast  # beside the flag
              command:
                - sh
                - -c
                - |  # the script
                  # part of the script
                  train
# below the job
"""
COMMENTS = [
    each
    for each in re.findall(r"#.*", COMMENTED)
    if each not in ('# no comment"', "# part of the script")
]


def job_of(kind, field, container, role="Worker"):
    pod = {"spec": {"containers": [{"name": container, "image": "example.com/a:1"}]}}
    spec = {field: {role: {"replicas": 1, "restartPolicy": "Never", "template": pod}}}
    metadata = {"name": container}
    header = {"apiVersion": "kubeflow.org/v1", "kind": kind}
    return yaml.dump(header | {"metadata": metadata, "spec": spec})


PYTORCH = job_of("PyTorchJob", "pytorchReplicaSpecs", "pytorch", "Master")
JAX = job_of("JAXJob", "jaxReplicaSpecs", "jax")
MPI = job_of("MPIJob", "mpiReplicaSpecs", "mpi", "Launcher")


@cache
def converted(text, to):
    result = migrate("-", "--to", to, stdin=text)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def without_comments(text):
    return yaml.dump_all(yaml.safe_load_all(text))


@pytest.mark.parametrize("to", ["jobset", "trainjob"])
def test_each_comment_stays_once_and_changes_no_value(to):
    text = converted(COMMENTED, to)
    assert [each for each in COMMENTS if text.count(each + "\n") != 1] == []
    plain = converted(without_comments(COMMENTED), to)
    assert list(yaml.safe_load_all(text)) == list(yaml.safe_load_all(plain))


@pytest.mark.parametrize("to", ["jobset", "trainjob"])
@pytest.mark.parametrize(
    "expected",
    [
        r"( +)# about the name\n\1name: ranker\n",
        r"labels: +# who pays\n",
        r"# cleanPodPolicy: Running  # saves money\nspec:\n",
        r"activeDeadlineSeconds: 600 +# ten minutes\n",
        r"( +)# about the workers\n\1- name: worker\n",
        r"parallelism: 2 +# one for each shard\n",
        r"( +)#no space\n\1restartPolicy: Never\n",
        r"( +)# about the trainer\n\1- name: tensorflow +# the operator's name\n",
        r"image: example.com/ranker:1 +# pinned\n",
        r"( +)# about the mode\n\1- name: MODE\n",
        r'value: "1e-3" +# tuned\n',
        r"( +)# about the flag\n\1- '--tag=a # no comment'\n\1- --fast +# beside the flag\n",
        r"( +)# the script\n\1- \|\n",
    ],
)
def test_a_comment_follows_its_field(to, expected):
    text = converted(COMMENTED, to)
    assert re.search(expected, text), text


def test_comments_stay_in_a_list_and_with_crlf():
    items = "".join(
        "  -" + textwrap.indent(each, "    ")[3:]
        for each in (JAX, "{apiVersion: v1, kind: Secret, metadata: {name: a}}  # mine\n")
    )
    job = textwrap.indent(COMMENTED, "    ").replace("    apiVersion", "  - apiVersion", 1)
    text = f"apiVersion: v1\nkind: List\nitems:\n{items}{job}".replace("\n", "\r\n")
    result = migrate("-", "--to=trainjob", stdin=text.encode()).stdout_bytes.decode()
    assert [each for each in [*COMMENTS, "# mine"] if result.count(each + "\r\n") != 1] == []
    assert re.search(r"image: example.com/ranker:1 +# pinned", result)


@pytest.mark.parametrize("text", [PYTORCH, JAX])
@pytest.mark.parametrize(("to", "kind"), [("jobset", "JobSet"), ("trainjob", "TrainJob")])
def test_other_frameworks_are_converted(text, to, kind):
    assert list(yaml.safe_load_all(converted(text, to)))[-1]["kind"] == kind


def test_a_faulty_pytorch_job_is_not_converted():
    result = migrate("-", "--to=jobset", stdin=PYTORCH.replace("image:", "imag:"))
    assert (result.exit_code, result.stdout) == (1, "")


def test_workers_without_ranks_are_converted_as_they_are_and_with_a_warning():
    text = job_of("PyTorchJob", "pytorchReplicaSpecs", "pytorch")
    result = migrate("-", "--to=jobset", stdin=text.replace("replicas: 1", "replicas: 2"))
    assert re.search(r"warning: .*\[pytorch-no-rendezvous\]", result.stderr)
    assert "kind: JobSet" in result.stdout
    assert "MASTER_ADDR" not in result.stdout


def test_each_job_that_is_left_is_named_and_counted(tmp_path):
    shutil.copytree(APP, tmp_path / "old app")
    written(tmp_path / "pytorch.yaml", PYTORCH)
    written(tmp_path / "mpi.yaml", MPI)
    written(tmp_path / "done.yaml", converted(JAX, "trainjob"))
    written(tmp_path / "jobset.yaml", converted(JAX, "jobset"))
    result = migrate(tmp_path, "--to=trainjob", "--write")
    assert result.exit_code == 0
    assert result.stderr.endswith("1 file migrated, 1 unchanged, 3 jobs not migrated\n")
    assert re.search(r"mpi.yaml:2:7: warning: .*MPIJob", result.stderr)
    assert "the JobSet `jax` is left as it was: JobSets and TrainJobs are not" in result.stderr
    assert f"Run `tfgen migrate '{tmp_path}/old app' --to trainjob`" in result.stderr


def test_an_old_job_of_another_kind_is_named_and_a_current_one_is_not(tmp_path):
    written(tmp_path / "current.yaml", PYTORCH)
    written(tmp_path / "old.yaml", PYTORCH.replace("org/v1", "org/v1beta2"))
    current, old = migrate_files(tmp_path)
    assert current.findings == []
    assert [each.message for each in old.left] == [
        "the PyTorchJob `pytorch` is left as it was: only TFJobs are migrated from old versions, "
        "such as `kubeflow.org/v1beta2`"
    ]
