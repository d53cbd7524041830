"""The upstream projects' own manifests, and the few settings that the tests change in them."""

import json

import yaml

from tests.support.programs import shared

CONTROLLERS = ("operator.yaml", "jobset.yaml", "trainer.yaml", "argo.yaml")
ARTIFACT_KEY = "test-artifacts"


def require():
    shared("upstream")
    shared("controllers")


def read(*paths):
    texts = [path.read_text(encoding="utf-8") for path in paths]
    return [each for text in texts for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def as_json(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, default=str)


def definitions():
    """Every CRD. Two projects define MPIJob: this is mpi-operator's v2beta1."""
    folder = shared("controllers")
    objects = read(
        *(folder / name for name in CONTROLLERS),
        *sorted(folder.glob("*.crd.yaml")),
        *sorted(shared("upstream").glob("*.crd.yaml")),
    )
    found = [each for each in objects if each["kind"] == "CustomResourceDefinition"]
    return list({each["metadata"]["name"]: each for each in found}.values())


def controllers(artifact_store):
    """The controllers with their CRDs, RBAC and webhooks. MPIJob is training-operator's v1."""
    objects = read(*(shared("controllers") / n for n in (*CONTROLLERS, "experiments.crd.yaml")))
    for each in objects:
        name, data = each["metadata"]["name"], each.get("data") or {}
        if each["kind"] == "ConfigMap":
            # Renewing a lease every two seconds is most of what an idle controller does.
            for key, text in data.items():
                data[key] = text.replace("leaderElect: true", "leaderElect: false")
        if name == "workflow-controller-configmap":
            each["data"] = _argo_settings(artifact_store)
        if (each["kind"], name) == ("Deployment", "workflow-controller"):
            each["spec"]["template"]["spec"]["containers"][0]["env"] += _variables(
                LEADER_ELECTION_DISABLE="true",
                DEFAULT_REQUEUE_TIME="1s",
                RECENTLY_DELETED_POD_DURATION="10s",
            )
    return objects


def trainer_runtimes():
    return read(shared("controllers") / "trainer-runtimes.yaml")


def _argo_settings(artifact_store):
    bucket = {"endpoint": artifact_store, "bucket": "artifacts", "region": "test"}
    # With the key in the executor's environment, no namespace needs a Secret for it.
    variables = _variables(
        AWS_ACCESS_KEY_ID=ARTIFACT_KEY,
        AWS_SECRET_ACCESS_KEY=ARTIFACT_KEY,
        AWS_EC2_METADATA_DISABLED="true",
        RESOURCE_STATE_CHECK_INTERVAL="2s",
    )
    return {
        "artifactRepository": json.dumps({"s3": bucket | {"insecure": True, "useSDKCreds": True}}),
        "executor": json.dumps({"env": variables}),
    }


def _variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]
