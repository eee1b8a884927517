"""An old leader's create is held until a new leader has run the task and its traces have been deleted."""

import pytest

from tests.support.runs import outcome, pipeline_run
from tests.support.wait import until


@pytest.fixture
def late_create(api, namespace, ledger, proxy, start_leader, start_operator):
    """late_create(plural) returns the object that arrived late, and the new leader. The run is still going then."""

    def play(plural, **options):
        held = proxy.rule(f"POST .*/{plural}", hold=True, times=1, **options)
        old, new = start_leader(kubeconfig=proxy.kubeconfig), start_operator()
        tasks = [ledger.task("deploy"), ledger.task("verify", held=True, runAfter=["deploy"])]
        api.create(namespace, pipeline_run("run", tasks))
        until(lambda: held.seen, "the old leader's create")
        old.stop()
        ledger.wait_started("verify")
        assert ledger.starts()["deploy"] == 1
        if plural == "taskruns":
            api.delete("TaskRun", namespace, "run-deploy")
        else:
            api.delete("Pod", namespace, "run-deploy-pod")
        api.wait_gone("Pod", namespace, "run-deploy-pod")
        return held, new

    return play


def let_through(held):
    held.released.set()
    code, created = until(lambda: held.replies, "the late create")[0]
    assert code == 201
    return created


@pytest.mark.parametrize("plural", ["pods", "taskruns"])
def test_a_late_create_never_runs(api, namespace, ledger, late_create, plural):
    held, _ = late_create(plural)
    late = let_through(held)
    api.wait_gone(late["kind"], namespace, late["metadata"]["name"])
    ledger.release("verify")
    assert outcome(api.wait_finished(api.get("PipelineRun", namespace, "run"))) == ("True", "Succeeded")
    assert ledger.starts() == {"deploy": 1, "verify": 1}


@pytest.mark.parametrize("plural", ["pods", "taskruns"])
def test_a_create_that_lands_after_the_run_has_ended_is_swept(api, namespace, ledger, late_create, plural):
    held, _ = late_create(plural)
    ledger.release("verify")
    ended = api.wait_finished(api.get("PipelineRun", namespace, "run"))
    late = let_through(held)
    api.wait_gone(late["kind"], namespace, late["metadata"]["name"])
    assert api.get("PipelineRun", namespace, "run")["status"] == ended["status"]
    assert ledger.starts() == {"deploy": 1, "verify": 1}


@pytest.mark.parametrize("gated", [True, False])
def test_it_is_the_gate_that_stops_a_late_pod(api, namespace, ledger, late_create, gated):
    """With no leader to sweep the late pod away, it runs the task again if the proxy strips its gate, and only then."""

    def rewrite(pod):
        assert pod["spec"]["schedulingGates"]
        return pod if gated else pod | {"spec": pod["spec"] | {"schedulingGates": []}}

    held, new = late_create("pods", rewrite=rewrite)
    new.stop()
    let_through(held)
    # A pod that is created later and has run to its end shows that the late one has had its chance.
    witness = {"restartPolicy": "Never", "containers": [{"name": "c", "image": "busybox:1.35", "command": ["true"]}]}
    api.create(namespace, {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "witness"}, "spec": witness})
    for name in ["witness"] if gated else ["witness", "run-deploy-pod"]:
        api.wait("Pod", namespace, name, lambda pod: pod["status"]["phase"] == "Succeeded")
    assert ledger.starts()["deploy"] == (1 if gated else 2)
    ledger.release("verify")


def test_a_late_patch_cannot_start_a_cancelled_task(api, namespace, ledger, proxy, start_leader, start_operator):
    held = proxy.rule("PATCH .*/pods/.*", containing="schedulingGates", hold=True)
    old = start_leader(kubeconfig=proxy.kubeconfig)
    run = api.create(namespace, pipeline_run("run", [ledger.task("deploy")]))
    until(lambda: held.seen, "the patch that lifts the gate")
    old.stop()
    api.patch("TaskRun", namespace, "run-deploy", {"spec": {"status": "TaskRunCancelled"}})
    start_leader()
    assert outcome(api.wait_finished(api.task_runs(run)["run-deploy"])) == ("False", "TaskRunCancelled")
    held.released.set()
    code, _ = until(lambda: held.replies, "the late patch")[0]
    assert code == 404
    assert ledger.starts() == {}
