"""Finds the cluster: a kubeconfig if there is one, else the pod's service account."""

import os
from pathlib import Path
from typing import Any

from tfgen.workloads.objects import LaunchError

POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def connect(context: str | None = None) -> tuple[Any, str]:
    """The official client, and the namespace that its credentials default to."""
    try:
        import kubernetes
        import urllib3
    except ImportError as error:
        raise LaunchError(
            f"the Kubernetes client cannot be loaded: {error}\n  fix: Install tfgen with its "
            "`cluster` extra: `pip install '.[cluster]'` in its checkout."
        ) from None
    config: Any = kubernetes.config
    settings = kubernetes.client.Configuration()
    # The client reads KUBECONFIG only once, when it is imported.
    kubeconfig = os.environ.get("KUBECONFIG") or "~/.kube/config"
    has_file = any(Path(path).expanduser().is_file() for path in kubeconfig.split(os.pathsep))
    # A mistyped KUBECONFIG must not send the job to the cluster that this pod happens to be in.
    in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and not os.environ.get("KUBECONFIG")
    if not has_file and (context or not in_pod):
        raise LaunchError(
            f"there is no kubeconfig at {kubeconfig}\n  fix: Set KUBECONFIG to the cluster's "
            "kubeconfig, or leave it unset in a pod to use the pod's service account."
        )
    try:
        if has_file:
            config.load_kube_config(kubeconfig, context, client_configuration=settings)
            # `list_kube_config_contexts` fails on a file that has no current context.
            merged = config.kube_config.KubeConfigMerger(kubeconfig).config
            chosen = merged["contexts"].get_with_name(context or merged["current-context"])
            namespace = chosen["context"].safe_get("namespace")
        else:
            config.load_incluster_config(settings)
            namespace = POD_NAMESPACE.read_text().strip()
    except Exception as error:  # a malformed file surfaces as almost any type
        origin = kubeconfig if has_file else "the pod's service account"
        command = f"kubectl version --context {context}" if context else "kubectl version"
        raise LaunchError(
            f"cannot load credentials from {origin}: {error}\n"
            f"  fix: Check that `{command}` reaches the cluster from here."
        ) from None
    if not settings.verify_ssl:
        # The kubeconfig asks for this, and kubectl says nothing of it either.
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    return kubernetes.client.ApiClient(settings), namespace or "default"
