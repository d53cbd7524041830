"""Requests to the API server that outlast its bad moments."""

import json
import math
import re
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
# A server that answers a write with 500 is up, and the fault may well be the object's.
WRITE_ERROR_PATIENCE = 60
# A server that has just restarted denies rights and kinds that it has not loaded yet.
WARM_UP_SECONDS = 15
REQUEST_SECONDS = 30
PAGE_SIZE = 500
# Faults in the object that the server reports as its own, with 500.
_BAD_OBJECT = "failed to create typed|is too large|larger than max"


class Refused(LaunchError):
    """An answer from the API server that another try would not change."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(
        self, report: Notify, namespace: str | None = None, context: str | None = None
    ) -> None:
        if namespace and not re.fullmatch("[a-z0-9-]+", namespace):
            raise LaunchError(f"`{namespace}` is not the name of a namespace, as in ml-team")
        self._context = context
        self._client, default_namespace = connect(context)
        self.namespace = namespace or default_namespace
        self.report = report
        self.give_up_at = math.inf
        self.outage_patience = OUTAGE_PATIENCE
        self._has_answered = False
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

    def resource(self, api_version: str, kind: str) -> Object | None:
        return next((each for each in self.resources(api_version) if each["kind"] == kind), None)

    def collection(self, manifest: Object) -> str:
        version, kind = manifest["apiVersion"], manifest["kind"]
        if not (resource := self.resource(version, kind)):
            providers = {each.api_version: each.provider for each in KINDS.values()}
            providers["kubeflow.org/v2beta1"] = "the MPI Operator"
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

    def items(self, version: str, kind: str, namespace: str | None, **query: Any) -> list[Object]:
        """What the query selects, read a page at a time. Without a namespace, from all of them."""
        head = {"apiVersion": version, "kind": kind}
        path = self.collection(head | {"metadata": {"namespace": namespace}})
        path = path if namespace else re.sub("/namespaces/[^/]+/", "/", path)
        found: list[Object] = []
        while True:
            page = self.call("GET", path, limit=PAGE_SIZE, **query)
            found += [head | each for each in page["items"]]
            if not (token := dig(page, "metadata", "continue")):
                return found
            query["continue"] = token

    def call(self, method: str, path: str, body: Object | None = None, **query: Any) -> Object:
        """Repeats the request through 429, 5xx and lost connections."""
        from urllib3.exceptions import HTTPError, SSLError

        started, pause, has_said = time.monotonic(), 0.25, False
        while True:
            write_error = None
            try:
                response = self._send(method, path, body, query)
                if response.status < 300:
                    return dict(json.loads(response.data))
                if self._is_final(response, method) or (
                    response.status == 410 and "continue" in query
                ):
                    raise _refusal(response)
                if response.status in (409, 500) and method != "GET":
                    write_error = _refusal(response)
                trouble = f"{response.status} {_server_message(response)}"
                if (asked := response.headers.get("Retry-After", "")).isdigit():
                    pause = max(pause, int(asked))
            except (HTTPError, OSError, json.JSONDecodeError) as error:
                trouble = str(error)
                self._warm_at = time.monotonic() + pause + WARM_UP_SECONDS
                if isinstance(error, SSLError):  # a proxy refuses an expired certificate this way
                    self._client, _ = connect(self._context)
            if write_error and time.monotonic() >= started + WRITE_ERROR_PATIENCE:
                raise write_error
            self._pause_or_give_up(started, pause, trouble, has_said)
            pause, has_said = min(pause * 2, 8), True

    def _pause_or_give_up(self, started: float, pause: float, trouble: str, has_said: bool) -> None:
        patience = self.outage_patience if self._has_answered else FIRST_CONTACT_PATIENCE
        if time.monotonic() >= min(started + patience, self.give_up_at):
            raise LaunchError(
                f"the API server at {self._client.configuration.host} does not answer: "
                f"{trouble}\n  fix: Check KUBECONFIG and the network, then run this again."
            )
        if not has_said:
            self.report(f"API server: {trouble}; trying again for up to {patience} s")
        time.sleep(max(0, min(pause, self.give_up_at - time.monotonic())))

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

    def watch(self, collection: str, seconds: int, **query: Any) -> Iterator[Object]:
        """The objects' states and their changes, until the time is up or the watch breaks.

        No resource version is carried over, so there is none to expire.
        """
        from urllib3.exceptions import HTTPError

        query |= {"watch": "true", "timeoutSeconds": seconds}
        with (
            suppress(HTTPError, OSError, json.JSONDecodeError),
            closing(self._send("GET", collection, None, query)) as response,
        ):
            if response.status == 403 and self._is_final(response, "GET"):
                raise _refusal(response)
            if response.status != 200:
                return
            for line in response:
                event = json.loads(line)
                if event.get("type") not in ("ADDED", "MODIFIED", "DELETED"):
                    return
                yield event

    def _send(self, method: str, path: str, body: Object | None, query: Object) -> Any:
        response = self._send_once(method, path, body, query)
        if response.status == 401:
            # The token or certificate may have expired. New ones get one try.
            response.close()
            self._client, _ = connect(self._context)
            response = self._send_once(method, path, body, query)
        self._has_answered = True
        if date := response.headers.get("Date"):
            self._clock_offset = parsedate_to_datetime(date).timestamp() - time.monotonic()
        return response

    def _send_once(self, method: str, path: str, body: Object | None, query: Object) -> Any:
        # The client's `call_api` changes with its version; its pool and credentials do not.
        settings = self._client.configuration
        headers = {each["key"]: each["value"] for each in settings.auth_settings().values()}
        patch = "apply-patch+yaml" if "fieldManager" in query else "merge-patch+json"
        headers["Content-Type"] = f"application/{patch if method == 'PATCH' else 'json'}"
        headers["User-Agent"] = "tfgen"
        patience = min(REQUEST_SECONDS, max(2, self.give_up_at - time.monotonic()))
        return self._client.rest_client.pool_manager.request(
            method,
            settings.host.rstrip("/") + path + (f"?{urlencode(query)}" if query else ""),
            body=None if body is None else json.dumps(body, ensure_ascii=False).encode(),
            headers={key: value for key, value in headers.items() if value},
            timeout=patience + query.get("timeoutSeconds", 0),
            retries=False,
            preload_content="watch" not in query,
        )

    def _is_final(self, response: Any, method: str) -> bool:
        status, message = response.status, _server_message(response)
        if status in (408, 410, 429) or status >= 500:
            return bool(re.search(_BAD_OBJECT, message))
        # A ResourceQuota is busy while others create objects.
        if status == 409:
            is_conflict = b'"AlreadyExists"' not in response.data
            return not (is_conflict and (method == "POST" or "resourcequotas" in message))
        is_absent_object = status == 404 and b'"details":{"name"' in response.data
        is_warming_up = time.monotonic() < self._warm_at and not is_absent_object
        return not (status in (401, 403, 404) and is_warming_up)


def _api_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _server_message(response: Any) -> str:
    with suppress(ValueError):
        return str(dig(json.loads(response.data), "message") or response.reason)
    return str(response.reason)


def is_forbidden(refusal: Refused) -> bool:
    """For lack of permission. A quota or a policy refuses with 403 too."""
    return refusal.status == 403 and bool(re.search(r" cannot \w+ resource ", str(refusal)))


def _refusal(response: Any) -> Refused:
    refusal = Refused(response.status, message := _server_message(response))
    if response.status == 401:
        message = "the API server rejects the credentials\n  fix: Log in to the cluster again."
    elif is_forbidden(refusal):
        message += (
            "\n  fix: Bind this user to a Role that allows that verb on that resource; "
            "`tfgen submit FILE --print-role` writes the Role that a job needs."
        )
    elif response.status == 404 and message.startswith("namespaces "):
        message += "\n  fix: Create the namespace, or choose another."
    return Refused(response.status, message)
