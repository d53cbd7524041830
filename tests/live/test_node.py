"""The stand-in for the kubelet reports what other tests rely on."""

from tests.support.cluster import eventually


def pod(name, script, image="alpine:3", container=None, **spec):
    main = {"name": "main", "image": image, "command": ["sh", "-c", script]} | (container or {})
    spec = {"restartPolicy": "Never", "containers": [main]} | spec
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def container_status(live, each):
    return live.get(each)["status"].get("containerStatuses", [{}])[0]


def test_a_pod_has_its_claim_its_log_and_the_name_of_its_service(live):
    size = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": size}
    headless = {"clusterIP": "None", "selector": {"app": "a"}}
    service = {"kind": "Service", "metadata": {"name": "peers"}, "spec": headless}
    script = "until nslookup a.peers >/data/found; do sleep 0.5; done; echo done; exit 3"
    mounts = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    each = pod("a", script, container=mounts, volumes=volumes, hostname="a", subdomain="peers")
    each["metadata"]["labels"] = {"app": "a"}
    live.create(claim | {"apiVersion": "v1"}, service | {"apiVersion": "v1"}, each)
    assert live.ending(each) == "Failed"
    assert container_status(live, each)["state"]["terminated"]["exitCode"] == 3
    assert live.log(each) == "done\n"
    assert live.get(each)["status"]["podIP"] in (live.claim_folder("data") / "found").read_text()


def test_a_pod_says_what_it_waits_for(live):
    variables = {"envFrom": [{"secretRef": {"name": "key"}}]}
    volumes = [{"name": "a", "configMap": {"name": "code"}}]
    reasons = {
        "CreateContainerConfigError": pod("a", "true", container=variables),
        "ContainerCreating": pod("b", "true", volumes=volumes),
        "ImagePullBackOff": pod("c", "true", image="missing:1"),
    }
    live.create(*reasons.values())
    for reason, each in reasons.items():
        state = eventually(lambda each=each: container_status(live, each), reason)["state"]
        assert state["waiting"]["reason"] == reason
    assert 'volume "a" : configmap "code" not found' in live.describe()
    live.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}})
    assert live.ending(reasons["CreateContainerConfigError"]) == "Succeeded"


def test_an_evicted_pod_gets_sigterm_and_ends_with_the_cause(live):
    node = live.add_node("spot")
    script = "trap 'exit 143' TERM; echo ready; sleep 600 & wait"
    drained, squeezed = pod("drained", script), pod("squeezed", script)
    drained["metadata"]["finalizers"] = ["example.com/keep"]
    live.create(drained, squeezed)
    eventually(lambda: live.log(drained) and live.log(squeezed), "the pods to start")
    live.evict(drained)
    live.evict_for_memory(squeezed)
    for each, reason in ((drained, "EvictionByEvictionAPI"), (squeezed, "TerminationByKubelet")):
        assert live.ending(each) == "Failed"
        assert container_status(live, each)["state"]["terminated"]["exitCode"] == 143
        found = live.get(each)
        assert found["spec"]["nodeName"] == node
        assert reason in [condition.get("reason") for condition in found["status"]["conditions"]]
    live.patch(drained, {"metadata": {"finalizers": None}})
    eventually(lambda: not live.get(drained), "the pod to go")
