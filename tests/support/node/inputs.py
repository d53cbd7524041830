"""What a pod takes from the API: its containers' variables, and the files of its volumes."""

import base64
import re
from pathlib import Path

from tests.support.node.network import GATEWAY

FROM_THE_API = {"configMap", "secret", "downwardAPI", "projected"}


class Missing(Exception):
    """The text is the kubelet's own."""


def expanded(text, variables):
    """Kubernetes' `$(NAME)` and `$$`."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), text
    )


def lay_out(folder, files):
    """As the kubelet does: a dated folder, `..data`, and a link for each top name."""
    dated = folder / "..2026_01_01_00_00_00.000000000"
    dated.mkdir(exist_ok=True)
    for path, (content, mode) in files.items():
        file = dated / path
        if not file.exists() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(mode)
    links = {Path(path).parts[0]: f"..data/{Path(path).parts[0]}" for path in files}
    for name, target in ({"..data": dated.name} | links).items():
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(target)


def volume_folder(pod, volume):
    """Fills the volume. One of a kind that is not modelled is an empty folder."""
    folder = pod.folder / "volumes" / volume["name"]
    if claim := volume.get("persistentVolumeClaim"):
        folder = pod.cluster.folder / "claims" / pod.metadata["namespace"] / claim["claimName"]
    folder.mkdir(parents=True, exist_ok=True)
    for kind in FROM_THE_API & volume.keys():
        files = {}
        for source in volume[kind].get("sources", [volume]):
            files |= _files(pod, source, volume[kind].get("defaultMode", 0o644))
        lay_out(folder, files)
    return folder


def variables(pod, container):
    found = {"KUBERNETES_SERVICE_HOST": GATEWAY, "KUBERNETES_SERVICE_PORT": str(pod.cluster.port)}
    for source in container.get("envFrom", []):
        kind = "secret" if "secretRef" in source else "configMap"
        data = _data(pod, kind, source[f"{kind}Ref"])
        found |= {source.get("prefix", "") + key: value.decode() for key, value in data.items()}
    for variable in container.get("env", []):
        if "valueFrom" not in variable:
            found[variable["name"]] = expanded(variable.get("value", ""), found)
        elif (value := _value(pod, variable["valueFrom"])) is not None:
            found[variable["name"]] = value
    return found


def _value(pod, source):
    if "fieldRef" in source:
        return _field(pod, source["fieldRef"]["fieldPath"])
    if "resourceFieldRef" in source:
        return "1" if "cpu" in source["resourceFieldRef"]["resource"] else str(2**33)
    kind = "secret" if "secretKeyRef" in source else "configMap"
    reference = source[f"{kind}KeyRef"]
    value = _data(pod, kind, reference).get(reference["key"])
    if value is None and not reference.get("optional"):
        owner = f"{kind[0].upper()}{kind[1:]} {pod.metadata['namespace']}/{reference['name']}"
        raise Missing(f"couldn't find key {reference['key']} in {owner}")
    return None if value is None else value.decode()


def _field(pod, path):
    if match := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path):
        return pod.metadata.get(match[1], {}).get(match[2], "")
    part, name = path.split(".")
    status = {"podIP": pod.address, "hostIP": GATEWAY}
    value = {"metadata": pod.metadata, "spec": pod.spec, "status": status}[part].get(name, "")
    return value if isinstance(value, str) else "\n".join(f'{k}="{v}"' for k, v in value.items())


def _data(pod, kind, reference):
    name = reference.get("name") or reference["secretName"]
    found = pod.cluster.get(f"{pod.namespace_path}/{kind.lower()}s/{name}") or {}
    if not found and not reference.get("optional"):
        raise Missing(f'{kind.lower()} "{name}" not found')
    decode = base64.b64decode if kind == "secret" else str.encode
    binary = {key: base64.b64decode(text) for key, text in found.get("binaryData", {}).items()}
    return {key: decode(text) for key, text in (found.get("data") or {}).items()} | binary


def _files(pod, source, mode):
    files = {}
    for kind in {"configMap", "secret"} & source.keys():
        data = _data(pod, kind, source[kind])
        for item in source[kind].get("items") or [{"key": key, "path": key} for key in data]:
            if item["key"] in data:
                files[item["path"]] = data[item["key"]], item.get("mode", mode)
            elif not source[kind].get("optional"):
                raise Missing(f"references non-existent {kind.lower()} key: {item['key']}")
    for item in source.get("downwardAPI", {}).get("items", []):
        files[item["path"]] = _value(pod, item).encode(), mode
    if token := source.get("serviceAccountToken"):
        path = f"{pod.namespace_path}/serviceaccounts/{pod.spec['serviceAccountName']}/token"
        # Tokens are not renewed here, so they last long.
        status, grant = pod.cluster.request("POST", path, {"spec": {"expirationSeconds": 10**7}})
        if status != 201:
            raise Missing(f"failed to fetch token: {grant['message']}")
        files[token["path"]] = grant["status"]["token"].encode(), mode
    return files
