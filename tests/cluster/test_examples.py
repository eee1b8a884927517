"""Each example does what its first lines say. `make demo` runs guarded-finally."""

import json
import re

from tests.support import ROOT, cluster
from tests.support.operator import PROGRAM
from tests.support.runs import outcome, results, skipped


def apply(api, namespace, name):
    return api.apply(namespace, (ROOT / "examples" / f"{name}.yaml").read_text())


def test_concurrency(api, namespace):
    first, second, other = map(api.wait_finished, apply(api, namespace, "concurrency")[1:])
    assert {outcome(run) for run in (first, second, other)} == {("True", "Succeeded")}
    assert other["status"]["startTime"] < first["status"]["completionTime"] <= second["status"]["startTime"]


def test_finally_grace(api, namespace):
    run = api.wait_finished(*apply(api, namespace, "finally-grace"))
    assert outcome(run) == ("False", "PipelineRunTimeout")
    assert api.logs(namespace, "hanging-test-release-pod") == "Releasing lab-7\n"


def test_result_defaults(api, namespace):
    run = api.wait_finished(*apply(api, namespace, "result-defaults"))
    assert (outcome(run), list(skipped(run))) == (("True", "Completed"), ["build"])
    assert results(run) == {"image": "shop:stable"}
    assert api.logs(namespace, "deploy-stable-deploy-pod") == "Deploying shop:stable\n"


def test_resume(api, namespace):
    old = api.wait_finished(*apply(api, namespace, "resume"))
    assert outcome(old) == ("False", "Failed")
    said = cluster.run(PROGRAM, "resume", "release", "-n", namespace).stdout
    name = said.split()[0].removeprefix("pipelinerun.tekton.dev/")
    new = api.wait_finished(api.get("PipelineRun", namespace, name))
    assert (outcome(new), results(new)) == (("True", "Succeeded"), {"version": "1.4.0"})
    assert sorted(api.task_runs(new)) == [f"{name}-publish", f"{name}-report"]
    assert api.logs(namespace, f"{name}-publish-pod") == "forty minutes of work\n"
    assert re.search(r"build .*[Rr]eused.*release", cluster.run(PROGRAM, "explain", name, "-n", namespace).stdout)
    assert "publish" in cluster.run(PROGRAM, "graph", name, "-n", namespace).stdout

    again = cluster.run(PROGRAM, "resume", name, "--from", "build", "-n", namespace, "-o", "json").stdout
    assert len(api.task_runs(api.wait_finished(json.loads(again)))) == 3
    wrong = cluster.run(PROGRAM, "explain", "relaese", "-n", namespace, check=False)
    assert (wrong.returncode, 'did you mean "release"?' in wrong.stderr) == (1, True)
