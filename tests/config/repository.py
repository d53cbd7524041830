"""A repository in a folder, and what tests put into it."""

from click.testing import CliRunner

from tests.checks.jobs import job, with_container
from tfgen import validate
from tfgen.cli import main
from tfgen.documents import to_yaml

JOB_FILE = """\
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: ranker, namespace: vision}
spec:
  image: registry.example.com/ranker:1
  resources: {cpu: 1, memory: 1Gi}
"""
RESTRICTED = """\
apiVersion: v1
kind: Namespace
metadata: {name: vision, labels: {pod-security.kubernetes.io/enforce: restricted}}
"""
OLD_JOB = to_yaml([job() | {"apiVersion": "kubeflow.org/v1beta2"}])
BAD_NAME = to_yaml([job("name: my_job")])
NO_RESOURCES = to_yaml([with_container("resources: {}")])
OTHER_TOOLS = {
    "mkdocs.yml": "emoji: !!python/name:material.emoji\nurl: https://kubeflow.org/docs\n",
    ".gitlab-ci.yml": "job:\n  script:\n    - !reference [.setup, script]\n",
    "conf.yaml": "model:\n  lr: {{ lr }}\n",
    "lines.json": '{"a": 1}\n{"a": 2}\n',
    "tsconfig.json": '{\n  // a comment\n  "strict": true,\n}\n',
    "tasks.json": '{\n  // a comment\n  "kind": "test", "metadata": {},\n}\n',
    "stack.yaml": "Metadata: {}\nResources: {A: {Spec: !Ref B}}\n",
    "latin.yaml": b"name: Jos\xe9\n",
    "chart/Chart.yaml": "apiVersion: v2\nname: chart\n",
}


class Repository:
    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def tfgen(self, *arguments, stdin=None):
        return CliRunner().invoke(main, list(arguments), stdin, catch_exceptions=False)

    def findings(self, *paths, **options):
        found = validate(*paths or ["."], **options).findings
        return [(each.file, each.rule, each.severity) for each in found]
