"""What the scheduler and the admission plugins make of a task's pod."""

import pytest

from tests.support.faults import FOREVER, core, message
from tests.support.runs import claim, outcome, pipeline_run, step, task, task_run

HOSTNAME = "kubernetes.io/hostname"


@pytest.fixture
def second_node(api, namespace):
    """A Node with no kubelet: pods are bound to it, and never start."""
    room = {"cpu": "64", "memory": "256Gi", "pods": "100"}
    status = {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
    node = core("Node", namespace, spec={"taints": [{"key": "test", "effect": "NoSchedule"}]}, status=status)
    node["metadata"]["labels"] = {HOSTNAME: namespace}
    api.create(None, node)
    yield namespace
    api.delete("Node", None, namespace)


@pytest.mark.exclusive
def test_tasks_that_share_a_read_write_once_claim_land_on_one_node(api, namespace, second_node):
    shared = {"workspaces": [{"name": "w"}]}
    tasks = [
        task("holder", f"touch $(workspaces.w.path)/held; {FOREVER}", **shared),
        task("gate", "until [ -e $(workspaces.w.path)/held ]; do sleep 0.1; done", **shared),
        task("sharer", runAfter=["gate"], **shared),
        task("free", runAfter=["gate"]),
    ]
    liking = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [second_node]}]}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": liking}]}
    drawn = {"tolerations": [{"operator": "Exists"}], "affinity": {"nodeAffinity": preferred}}
    fields = {
        "workspaces": [{"name": "w", "volumeClaimTemplate": {"spec": claim("")["spec"]}}],
        "taskRunSpecs": [{"pipelineTaskName": name, "podTemplate": drawn} for name in ("sharer", "free")],
    }
    api.create(namespace, pipeline_run("run", tasks, **fields))

    def node_of(name):
        return api.wait("Pod", namespace, f"run-{name}-pod", lambda pod: "nodeName" in pod["spec"])["spec"]["nodeName"]

    assert node_of("free") == second_node
    assert node_of("sharer") == node_of("holder") != second_node
    api.delete("PipelineRun", namespace, "run")


def test_steps_share_out_a_limit_ranges_default_request(api, namespace):
    rule = {"type": "Container", "min": {"cpu": "10m"}, "defaultRequest": {"cpu": "30m", "memory": "48Mi"}}
    api.create(namespace, core("LimitRange", "range", spec={"limits": [rule | {"default": {"memory": "96Mi"}}]}))
    api.run(namespace, task_run("first"))  # by its end, the operator's watch has long had the LimitRange
    own = step(computeResources={"requests": {"cpu": "25m"}})
    run = api.run(namespace, task_run("run", "true", "true", "true", own))
    assert outcome(run) == ("True", "Succeeded"), message(run)
    assert [each["resources"] for each in api.get("Pod", namespace, "run-pod")["spec"]["containers"]] == [
        {"requests": {"cpu": cpu, "memory": "12Mi"}, "limits": {"memory": "96Mi"}}
        for cpu in ("10m", "10m", "10m", "25m")
    ]
