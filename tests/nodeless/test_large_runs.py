"""Runs that have many of one thing, or much of it."""

import pytest

from baton.api import limits
from tests.nodeless.test_limits import noise
from tests.support.faults import message
from tests.support.runs import IMAGE, finished, guard, manifest, named, outcome, pipeline_run, step, task

pytestmark = pytest.mark.usefixtures("kubelet")


def action(name, script):
    return manifest("StepAction", name, {"image": IMAGE, "script": script}) | {"apiVersion": "tekton.dev/v1beta1"}


def test_each_task_has_a_step_action_of_its_own(api, namespace):
    tasks = []
    for n in range(45):
        api.create(namespace, action(f"action-{n}", f"echo {n}"))
        spec = {"steps": [{"name": "s", "ref": {"name": f"action-{n}"}}]}
        tasks.append({"name": f"t{n}", "taskSpec": spec, "when": [guard(str(n), "0")]})
    assert outcome(api.run(namespace, pipeline_run("run", tasks), 60)) == ("True", "Completed")


def test_a_task_takes_propagated_params_that_no_annotation_could_hold(api, namespace):
    params = named({name: noise(140 * limits.KIB, seed) for seed, name in enumerate("ab")})
    declared = {"params": [{"name": "a"}, {"name": "b"}]}
    tasks = [task("first"), task("second", "echo $(params.b)", spec=declared, runAfter=["first"])]
    run = api.run(namespace, pipeline_run("run", tasks, params=params))
    assert outcome(run) == ("True", "Succeeded"), message(run)
    (container,) = api.get("Pod", namespace, "run-second-pod")["spec"]["containers"]
    assert params[1]["value"] in "".join(each["value"] for each in container["env"])


def test_a_dense_run_that_was_held_back_starts_and_its_statuses_keep_their_specs(api, namespace):
    env = named({f"E{n}": "é" for n in range(1500)})
    tasks = [task("first", step(env=env)), task("second", runAfter=["first"])]
    api.create(namespace, pipeline_run("run", tasks, status="PipelineRunPending"))
    api.wait("PipelineRun", namespace, "run", lambda run: outcome(run)[1] == "PipelineRunPending")
    api.patch("PipelineRun", namespace, "run", {"spec": {"status": None}})
    run = api.wait("PipelineRun", namespace, "run", finished)
    assert (outcome(run), run["status"]["pipelineSpec"]) == (("True", "Succeeded"), {"tasks": tasks})
    assert api.get("TaskRun", namespace, "run-first")["status"]["taskSpec"] == tasks[0]["taskSpec"]
