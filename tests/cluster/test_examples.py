"""Each example does what its first lines say. `make demo` runs guarded-finally, and tests/failover runs resume."""

from tests.support import ROOT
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
