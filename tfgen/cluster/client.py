"""Requests to the API server that outlast its bad moments."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlencode

from tfgen.cluster.credentials import connect
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.objects import LaunchError, Notify, Object, dig

# Seconds of unbroken failure to bear: few until the server has answered once, then many.
FIRST_CONTACT_PATIENCE = 10
OUTAGE_PATIENCE = 900
# A server that has just restarted denies rights and kinds that it has not loaded yet.
WARM_UP_SECONDS = 15
REQUEST_SECONDS = 30


class Refused(LaunchError):
    """The API server's final no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, report: Notify, namespace: str | None = None) -> None:
        self._client, default_namespace = connect()
        self.namespace = namespace or default_namespace
        self.report = report
        self.give_up_at = math.inf
        self._patience = FIRST_CONTACT_PATIENCE
        self._warm_at = 0.0
        self._clock_offset = time.time() - time.monotonic()
        self._resources: dict[str, list[Object]] = {}

    def now(self) -> float:
        """The server's time, with which the objects are stamped."""
        return time.monotonic() + self._clock_offset

    def resources(self, api_version: str) -> list[Object]:
        if api_version not in self._resources:
            listed = dig(self.find(_api_path(api_version)), "resources") or []
            self._resources[api_version] = [each for each in listed if "/" not in each["name"]]
        return self._resources[api_version]

    def collection(self, manifest: Object) -> str:
        version, kind = manifest["apiVersion"], manifest["kind"]
        resource = next((each for each in self.resources(version) if each["kind"] == kind), None)
        if resource is None:
            providers = {each.api_version: each.provider for each in KINDS.values()}
            raise LaunchError(
                f"the cluster does not serve {kind} ({version})\n  fix: Install "
                f"{providers.get(version, 'its CRD and controller')}, or check that KUBECONFIG "
                "names the right cluster."
            )
        namespace = quote(manifest["metadata"].get("namespace") or self.namespace, safe="")
        scope = f"/namespaces/{namespace}" if resource["namespaced"] else ""
        return f"{_api_path(version)}{scope}/{resource['name']}"

    def path(self, manifest: Object) -> str:
        return f"{self.collection(manifest)}/{quote(manifest['metadata']['name'], safe='')}"

    def find(self, path: str, **query: Any) -> Object | None:
        try:
            return self.call("GET", path, **query)
        except Refused as refusal:
            if refusal.status == 404:
                return None
            raise

    def call(self, method: str, path: str, body: Object | None = None, **query: Any) -> Object:
        """Repeats the request through 429, 5xx and lost connections."""
        from urllib3.exceptions import HTTPError

        started, pause = time.monotonic(), 0.25
        while True:
            try:
                response = self._send(method, path, body, query)
                if response.status < 300:
                    return dict(json.loads(response.data))
                self._raise_if_final(response)
                trouble = f"{response.status} {_server_message(response)}"
                if (asked := response.headers.get("Retry-After", "")).isdigit():
                    pause = max(pause, int(asked))
            except (HTTPError, OSError, json.JSONDecodeError) as error:
                trouble = str(error)
                self._warm_at = time.monotonic() + pause + WARM_UP_SECONDS
            if time.monotonic() >= min(started + self._patience, self.give_up_at):
                raise LaunchError(
                    f"the API server at {self._client.configuration.host} does not answer: "
                    f"{trouble}\n  fix: Check KUBECONFIG and the network, then run this again. "
                    "A job that was started keeps running."
                )
            self.report(f"API server: {trouble}; trying again")
            time.sleep(max(0, min(pause, self.give_up_at - time.monotonic())))
            pause = min(pause * 2, 8)

    def text(self, path: str, **query: Any) -> str:
        """One attempt, for what is not worth a delay."""
        from urllib3.exceptions import HTTPError

        try:
            response = self._send("GET", path, None, query)
            if response.status >= 300:
                raise _refusal(response)
            return str(response.data.decode(errors="replace"))
        except (HTTPError, OSError) as error:
            raise Refused(0, str(error)) from None

    def events(self, manifest: Object, seconds: int) -> Iterator[Object]:
        """The object's state and its changes, until the time is up or the watch breaks.

        No resource version is carried over, so there is none to expire.
        """
        from urllib3.exceptions import HTTPError

        selector = f"metadata.name={manifest['metadata']['name']}"
        query = {"watch": "true", "fieldSelector": selector, "timeoutSeconds": seconds}
        with (
            suppress(HTTPError, OSError, json.JSONDecodeError),
            closing(self._send("GET", self.collection(manifest), None, query)) as response,
        ):
            if response.status == 403:
                self._raise_if_final(response)
            for line in response if response.status == 200 else ():
                event = json.loads(line)
                if event.get("type") not in ("ADDED", "MODIFIED", "DELETED"):
                    return
                yield event

    def _send(self, method: str, path: str, body: Object | None, query: Object) -> Any:
        # The client's `call_api` changes with its version; its pool and credentials do not.
        settings = self._client.configuration
        headers = {each["key"]: each["value"] for each in settings.auth_settings().values()}
        is_apply = method == "PATCH"
        headers["Content-Type"] = "application/apply-patch+yaml" if is_apply else "application/json"
        headers["User-Agent"] = "tfgen"
        patience = min(REQUEST_SECONDS, max(2, self.give_up_at - time.monotonic()))
        response = self._client.rest_client.pool_manager.request(
            method,
            settings.host.rstrip("/") + path + (f"?{urlencode(query)}" if query else ""),
            body=None if body is None else json.dumps(body, ensure_ascii=False).encode(),
            headers={key: value for key, value in headers.items() if value},
            timeout=patience + query.get("timeoutSeconds", 0),
            retries=False,
            preload_content="watch" not in query,
        )
        self._patience = OUTAGE_PATIENCE
        if date := response.headers.get("Date"):
            self._clock_offset = parsedate_to_datetime(date).timestamp() - time.monotonic()
        return response

    def _raise_if_final(self, response: Any) -> None:
        status = response.status
        is_absent_object = status == 404 and b'"details":{"name"' in response.data
        if status in (408, 410, 429) or status >= 500:
            return
        if status in (401, 403, 404) and time.monotonic() < self._warm_at and not is_absent_object:
            return
        if status == 401:
            # The token may have been replaced since it was read.
            used, (self._client, _) = self._client, connect()
            if self._client.configuration.api_key != used.configuration.api_key:
                self._warm_at = time.monotonic() + WARM_UP_SECONDS
                return
        raise _refusal(response)


def _api_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _server_message(response: Any) -> str:
    with suppress(ValueError):
        return str(dig(json.loads(response.data), "message") or response.reason)
    return str(response.reason)


def _refusal(response: Any) -> Refused:
    message = _server_message(response)
    if response.status == 401:
        message = "the API server rejects the credentials\n  fix: Log in to the cluster again."
    elif response.status == 403 and " cannot " in message:
        message += (
            "\n  fix: Bind this user to a Role that allows that verb on that resource; "
            "`tfgen submit FILE --print-role` writes the Role that a job needs."
        )
    elif response.status == 404 and message.startswith("namespaces "):
        message += "\n  fix: Create the namespace, or choose another."
    return Refused(response.status, message)
