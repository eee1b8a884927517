"""For the tests that break things: a finally task that reports, and waiting until there is something to break."""

import contextlib

from tests.support.api import ApiError
from tests.support.runs import condition, task
from tests.support.wait import until

FOREVER = "echo ready; sleep 600 & wait"


def message(run):
    return condition(run).get("message", "")


def report(*names):
    """A finally task whose log is these tasks' reasons."""
    params = [{"name": "reasons", "value": " ".join(f"$(tasks.{name}.reason)" for name in names)}]
    return task("report", "echo $(params.reasons)", params=params)


def wait_log(api, namespace, pod, container=None, text="ready"):
    def written():
        with contextlib.suppress(ApiError):  # until the container has started
            return text in api.logs(namespace, pod, container)

    until(written, f'"{text}" in the log of {pod}', every=0.25)


def wait_message(api, run, *words):
    """The run, once its condition holds all of these."""
    address = run["kind"], run["metadata"]["namespace"], run["metadata"]["name"]
    return api.wait(*address, lambda found: all(each in message(found) for each in words))


def attempts(task_run):
    """The reason and the pod of each attempt."""
    statuses = [*task_run["status"].get("retriesStatus", ()), task_run["status"]]
    return [(each["conditions"][0]["reason"], each.get("podName")) for each in statuses]


def core(kind, name, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}
