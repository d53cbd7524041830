{
    "apiVersion": "kubeflow.org/v1",
    "kind": "TFJob",
    "metadata": {"name": "ranker", "annotations": {"mood": "\ud83d\ude00", "rank": "1"}},
    "spec": {
        "runPolicy": {
            "backoffLimit": 3
        },
        "tfReplicaSpecs": {
            "Worker": {
                "replicas": 2,
                "template": {"spec": {"containers": [{"name": "tensorflow", "image": "a:1"}]}}
            }
        }
    }
}
