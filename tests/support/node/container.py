"""One container: a bubblewrap process, its log and its status."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tests.support.node import images, inputs

# A kubelet waits 10 seconds, and twice as long each time.
RESTART_DELAY = 2


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Log:
    """The (time, line) pairs that one run of a container wrote."""

    def __init__(self):
        self.lines = []
        self.is_complete = False
        self.grown = threading.Condition()

    def read_from(self, stream):
        for line in stream:
            with self.grown:
                self.lines.append((datetime.now(UTC), line))
                self.grown.notify_all()
        with self.grown:
            self.is_complete = True
            self.grown.notify_all()


class Container:
    def __init__(self, pod, spec, is_init):
        self.pod, self.spec, self.name = pod, spec, spec["name"]
        self.is_sidecar = is_init and spec.get("restartPolicy") == "Always"
        self.is_init = is_init and not self.is_sidecar
        reason = "PodInitializing" if "initContainers" in pod.spec else "ContainerCreating"
        self.state, self.last_state = {"waiting": {"reason": reason}}, {}
        self.logs = []
        self._process = None
        self._next_start = 0
        self._message = pod.folder / f"{self.name}.message"

    @property
    def exit_code(self):
        """None until it has ended for good."""
        return self.state.get("terminated", {}).get("exitCode")

    def status(self):
        is_running = "running" in self.state
        return {
            "name": self.name,
            "image": self.spec["image"],
            "imageID": "",
            "state": self.state,
            "lastState": self.last_state,
            "started": is_running,
            "ready": self.exit_code == 0 if self.is_init else is_running,
            "restartCount": max(len(self.logs) - 1, 0),
        }

    def advance(self):
        """Starts the container, notes its end, or starts it again, as the policy says."""
        if "waiting" in self.state and time.monotonic() >= self._next_start:
            self._try_to_start()
        elif "running" in self.state and self.logs[-1].is_complete:
            self._note_end()
            policy = "Always" if self.is_sidecar else self.pod.spec["restartPolicy"]
            if policy != "Never" if self.exit_code else policy == "Always" and not self.is_init:
                self.last_state = self.state
                self._next_start = time.monotonic() + RESTART_DELAY
                message = f"back-off 10s restarting failed container={self.name}"
                self._wait("CrashLoopBackOff", message, event="BackOff")

    def send(self, signal):
        """Signals the container's process 1, which is bubblewrap's child."""
        if "running" in self.state:
            pid = self._process.pid
            with suppress(OSError, IndexError):
                child = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
                os.kill(int(child), signal)

    def end(self, deadline):
        """Waits until the deadline, and then kills it."""
        if "running" in self.state:
            self._reader.join(max(deadline - time.monotonic(), 0))
            self._process.kill()
            self._reader.join()
            self._note_end()
        elif "waiting" in self.state:
            unknown = {"exitCode": 137, "reason": "ContainerStatusUnknown"}
            self.state = self.last_state or {"terminated": unknown}

    def _wait(self, reason, message, event="Failed"):
        self.state = {"waiting": {"reason": reason, "message": message}}
        self.pod.warn(event, message if event != "Failed" else f"Error: {message}")

    def _try_to_start(self):
        image = self.spec["image"]
        if not images.exists(image):
            return self._wait("ImagePullBackOff", f'Back-off pulling image "{image}"')
        try:
            variables = inputs.variables(self.pod, self.spec)
        except inputs.Missing as missing:
            return self._wait("CreateContainerConfigError", str(missing))
        self._message.write_text("")
        words = images.command(image, self.spec.get("command", [])) + self.spec.get("args", [])
        folders, search_path = images.contents(image, self.pod.cluster.folder / "tools")
        defaults = {"PATH": search_path, "HOME": "/root", "HOSTNAME": self.pod.hostname}
        box = self._sandbox(folders, defaults | {"LANG": "C.UTF-8"} | variables)
        self._process = subprocess.Popen(
            [*box, "--", *(inputs.expanded(word, variables) for word in words or ["true"])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.logs.append(Log())
        self.state = {"running": {"startedAt": now()}}
        self._reader = threading.Thread(target=self._read, daemon=True)
        return self._reader.start()

    def _sandbox(self, folders, variables):
        pod = self.pod
        box = [*pod.enter_network, "bwrap", "--die-with-parent", "--unshare-pid", "--as-pid-1"]
        box += ["--unshare-uts", "--hostname", pod.hostname, "--clearenv", "--cap-drop", "ALL"]
        box += ["--dev", "/dev", "--proc", "/proc", "--dir", "/tmp", "--dir", "/root"]
        for name, value in variables.items():
            box += ["--setenv", name, value]
        for name in ("hosts", "resolv.conf"):
            box += ["--ro-bind", pod.folder / name, f"/etc/{name}"]
        box += ["--bind", self._message, self.spec["terminationMessagePath"]]
        for mount in sorted(self.spec.get("volumeMounts", []), key=lambda m: len(m["mountPath"])):
            volume, folder = pod.volumes[mount["name"]]
            part = mount.get("subPath") or inputs.expanded(mount.get("subPathExpr", ""), variables)
            if not (folder / part).exists():
                (folder / part).mkdir(parents=True, exist_ok=True)
            is_read_only = mount.get("readOnly") or inputs.FROM_THE_API & volume.keys()
            box += ["--ro-bind" if is_read_only else "--bind", folder / part, mount["mountPath"]]
        # These come last, so that a volume at /tmp does not hide a checkout under it.
        for folder in folders:
            box += ["--ro-bind-try", folder, folder]
        start = self.spec.get("workingDir", "/")
        box += ["--dir", start, "--chdir", start]
        if self.spec.get("securityContext", {}).get("readOnlyRootFilesystem"):
            box += ["--remount-ro", "/"]
        return box

    def _read(self):
        with self._process:
            self.logs[-1].read_from(self._process.stdout)
        self.pod.changed.set()

    def _note_end(self):
        code = self._process.wait()
        code = 128 - code if code < 0 else code
        message = self._message.read_bytes()[-4096:]
        if code and not message and self.spec["terminationMessagePolicy"] != "File":
            message = b"".join(line for _, line in self.logs[-1].lines[-80:])[-2048:]
        ended = {
            "exitCode": code,
            "reason": "Error" if code else "Completed",
            "message": message.decode(errors="replace"),
            "startedAt": self.state["running"]["startedAt"],
            "finishedAt": now(),
        }
        self.state = {"terminated": ended}
