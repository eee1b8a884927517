"""Plays the kubelet on a cluster with no node, so that a test chooses when and how each pod ends."""

import threading
from datetime import UTC, datetime

from tests.support.api import ApiError, address


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _write(api, pod, phase, state_of):
    states = {container["name"]: state_of(container["name"]) for container in pod["spec"]["containers"]}
    statuses = [
        {"name": name, "image": "image", "imageID": "", "restartCount": 0, "ready": "running" in state, "state": state}
        for name, state in states.items()
    ]
    status = {"phase": phase, "startTime": _now(), "containerStatuses": statuses}
    patch = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}
    return api.patch(*address(pod), patch, subresource="status")


def start(api, pod):
    return _write(api, pod, "Running", lambda _: {"running": {"startedAt": _now()}})


def end(api, pod, code=0, message="", reason=None):
    """`code` and `message` (the termination message) are for every container, or are dicts by container name."""

    def state_of(name):
        exit_code = code.get(name, 0) if isinstance(code, dict) else code
        terminated = {
            "exitCode": exit_code,
            "reason": reason or ("Error" if exit_code else "Completed"),
            "message": message.get(name, "") if isinstance(message, dict) else message,
            "startedAt": _now(),
            "finishedAt": _now(),
        }
        return {"terminated": terminated}

    failed = any(code.values()) if isinstance(code, dict) else code
    return _write(api, pod, "Failed" if failed else "Succeeded", state_of)


class Kubelet:
    """While entered, calls play(api, pod) once for each pod that has no scheduling gate. By default it succeeds.

    `started` lists those pods' names, in order. A name appears twice if two pods of that name were let run.
    """

    def __init__(self, api, namespace, play=end):
        self.api, self.namespace, self.play = api, namespace, play
        self.started = []
        self._seen, self._error = set(), None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        if self._error:
            raise self._error

    def _follow(self):
        version = None
        try:
            while not self._stopping.is_set():
                for event in self.api.watch("Pod", self.namespace, version, seconds=1):
                    version = event["object"]["metadata"].get("resourceVersion")  # an expired watch has none
                    if event["type"] in ("ADDED", "MODIFIED"):
                        self._see(event["object"])
        except Exception as error:
            self._error = error

    def _see(self, pod):
        metadata = pod["metadata"]
        runnable = pod["status"]["phase"] == "Pending" and not pod["spec"].get("schedulingGates")
        if not runnable or "deletionTimestamp" in metadata or metadata["uid"] in self._seen:
            return
        self._seen.add(metadata["uid"])
        self.started.append(metadata["name"])
        try:
            self.play(self.api, pod)
        except ApiError:
            current = self.api.get(*address(pod))
            if current and current["metadata"]["uid"] == metadata["uid"]:
                raise
