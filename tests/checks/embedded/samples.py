"""A workflow and an experiment with no faults, and a way to edit and check them."""

import textwrap

from tfgen.checks import check
from tfgen.documents import Source, parse
from tfgen.workloads.conditions import FAILURE_CONDITION, SUCCESS_CONDITION

SUCCESS = f"successCondition: {SUCCESS_CONDITION}"
FAILURE = f"failureCondition: {FAILURE_CONDITION}"
NAME = "name: '{{workflow.name}}-tf'"

ROLE = """\
replicas: 2
restartPolicy: Never
template:
  spec:
    containers:
      - name: tensorflow
        image: registry.example.com/ranker:1.4
        args: [--rate=RATE]
        resources: {requests: {cpu: '1', memory: 2Gi}, limits: {memory: 2Gi}}
"""
JOB = f"""\
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  {NAME}
spec:
  runPolicy: {{cleanPodPolicy: Running}}
  tfReplicaSpecs:
    Worker:
{textwrap.indent(ROLE, " " * 6)}"""
UNNAMED_JOB = JOB.replace(f"metadata:\n  {NAME}\n", "")

WORKFLOW = f"""\
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: ranker-
  namespace: ml
spec:
  entrypoint: train
  arguments:
    parameters: [{{name: rate, value: '0.1'}}, {{name: workers, value: '2'}}, {{name: open}}]
  templates:
    - name: train
      inputs:
        parameters: [{{name: rate}}, {{name: workers}}, {{name: open}}]
      resource:
        action: apply
        setOwnerReference: true
        {SUCCESS}
        {FAILURE}
        manifest: |
{textwrap.indent(JOB.replace("RATE", "0.1"), " " * 10)}"""

EXPERIMENT = f"""\
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {{name: ranker, namespace: ml}}
spec:
  objective: {{type: minimize, objectiveMetricName: loss}}
  algorithm: {{algorithmName: random}}
  maxTrialCount: 6
  parameters:
    - {{name: step, parameterType: double, feasibleSpace: {{min: '0.001', max: '0.1'}}}}
  trialTemplate:
    primaryContainerName: tensorflow
    trialParameters:
      - {{name: rate, reference: step}}
    trialSpec:
{textwrap.indent(UNNAMED_JOB, " " * 6)}""".replace(
    "[--rate=RATE]", "['--rate=${trialParameters.rate}']"
)


def edited(text, edits):
    """Each new text's later lines take the indentation of the line that it lands on."""
    for old, new in edits.items():
        before, found, after = text.partition(old)
        assert found, old
        line = before.rpartition("\n")[2]
        text = before + new.replace("\n", "\n" + " " * (len(line) - len(line.lstrip()))) + after
    return text


def findings(text, edits=None):
    return check(parse(Source("input.yaml", edited(text, edits or {})))).findings


def rules(text, edits=None):
    return [finding.rule for finding in findings(text, edits)]
