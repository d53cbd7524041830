"""Job files that combine features freely. Some combinations are faults."""

from hypothesis import strategies as st

one_of = st.sampled_from


def some(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


texts = one_of(
    ["1e-3", "no", "", "a: b # c", "$(A)", "${HOME}", "é\n😀", "'\"", "{{x}}", 0.1, 7, True]
)
amounts = one_of(["1Gi", "500Mi", 1024])
volume_options = one_of(
    [
        {"mode": "shared", "size": "1Gi"},
        {"mode": "shared", "size": "1Gi", "storageClass": "gp3"},
        {"mode": "single-node", "size": "1Gi", "storageClass": "gp3"},
        {"mode": "per-replica", "size": "1Gi"},
        {"mode": "claim", "claimName": "old"},
        {"mode": "nfs", "server": "nas", "path": "/x"},
        {"mode": "host-path", "path": "/x", "type": "Directory"},
        {"mode": "scratch", "medium": "Memory", "size": "1Gi"},
        {"mode": "config-map", "name": "settings"},
        {"mode": "secret", "name": "keys"},
        {"mode": "bucket", "url": "gs://data/x"},
        {"mode": "bucket", "url": "s3://data"},
    ]
)
mounts = some(readOnly=st.booleans(), subPath=st.just("a/b"), roles=st.just(["worker", "chief"]))


def storage(*names):
    return some(
        **{
            name: st.builds(
                lambda a, b, name=name: a | b | {"mountPath": f"/{name}"}, volume_options, mounts
            )
            for name in names
        }
    )


placement = {
    "nodeSelector": some(pool=one_of(["a", 1.5, True])),
    "tolerations": st.just([{"key": "dedicated", "value": 1, "effect": "NoSchedule"}]),
    "spot": st.booleans(),
}
pod_fields = {
    "command": st.lists(texts, min_size=1, max_size=2),
    "args": st.lists(texts, max_size=2) | some(a=texts, b=texts),
    "env": some(A=texts, B=texts | st.just({"secret": "s", "key": "k"})),
    "envFrom": st.just([{"configMapRef": {"name": "settings"}}]),
    "imagePullSecrets": st.just(["a", {"name": "b"}]),
    "resources": some(cpu=one_of([1, 0.5, "500m"]), memory=amounts),
    "gpu": st.integers(0, 2)
    | some(
        type=st.just("t4"),
        resource=one_of(["amd.com/gpu", "nvidia.com/mig-1g.5gb"]),
        shm=amounts | st.booleans(),
    ),
    "serviceAccount": one_of(
        [
            "existing",
            {"name": "made"},
            {"awsRole": "arn:aws:iam::111122223333:role/a"},
            {"azureClientId": "0"},
            {"gcpKeySecret": "gcp"},
        ]
    ),
    "security": st.just("restricted"),
    "podTemplate": one_of(
        [
            {"spec": {"containers": [{"name": "proxy", "image": "proxy:1"}]}},
            {"spec": {"initContainers": [{"name": "warm", "image": "warm:1"}]}},
            {
                "spec": {
                    "containers": [{"name": "tensorflow", "securityContext": {"privileged": True}}]
                }
            },
            {"metadata": {"labels": {"version": 1.5}}},
        ]
    ),
}
role = st.integers(0, 3) | some(
    replicas=st.integers(1, 3), storage=storage("own"), scheduling=some(**placement), **pod_fields
)
specs = some(
    {"image": st.just("example.com/a:1")},
    roles=some(
        {"worker": role}, chief=st.just(1) | some(**pod_fields), ps=role, evaluator=st.just(1)
    ),
    platform=one_of(["gke", "eks", "aks", "generic"]),
    tpu=one_of([{"type": "v5e", "topology": "2x4"}, {"name": "big", "zone": "a"}, {"name": "big"}]),
    storage=storage("data", "cache"),
    scheduling=some(kueue=st.just("a"), volcano=st.just("b"), gang=st.booleans(), **placement),
    run=some(
        timeout=one_of(["6h", 60]),
        retries=st.integers(0, 3),
        ttl=st.just("1d"),
        cleanPods=one_of(["All", "None"]),
        successPolicy=one_of(["AllWorkers", "Worker0"]),
        suspend=st.booleans(),
        naming=one_of(["hash", "fixed"]),
    ),
    prepare=st.just([{"name": "get", "command": ["get"]}]),
    after=st.just([{"name": "put", "command": ["put"], "gpu": 1}]),
    outputs=st.just(["accuracy"]),
    sweep=one_of([{"env.RATE": [0.1, "1e-3"]}, {"resources.cpu": [1, 2]}]),
    **pod_fields,
)
