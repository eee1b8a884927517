"""A release from its install, through an upgrade, to its removal."""

import shutil

import yaml

from tests.install.cluster.release import Flight, restricted_run
from tests.install.helm import CHART
from tests.support import runs
from tests.support.cluster import run
from tests.support.wait import until

CRD = "CustomResourceDefinition", None, "pipelineruns.tekton.dev"


def older_chart(folder):
    """The chart as it would be before PipelineRuns had their short names."""
    chart = shutil.copytree(CHART, folder / "baton")
    file = chart / "files/crds/pipelineruns.yaml"
    crd = yaml.safe_load(file.read_text())
    del crd["spec"]["names"]["shortNames"]
    file.write_text(yaml.safe_dump(crd))
    return chart


def test_runs_outlive_an_upgrade_and_an_uninstall(api, release, namespace, tmp_path):
    release.helm("install", chart=older_chart(tmp_path))
    assert "shortNames" not in api.get(*CRD)["spec"]["names"]
    flight, before = Flight(api, namespace), release.pods()

    release.helm("upgrade", {"runner": "image"})
    assert "pr" in api.get(*CRD)["spec"]["names"]["shortNames"]
    until(lambda: not set(before) & set(release.pods()), "the old replicas to end")
    flight.let_go()
    flight.assert_ends_rightly()
    # The new setting holds from the next pod on, and that pod still passes `restricted`.
    assert "initContainers" not in api.get("Pod", namespace, "flight-held-pod")["spec"]
    assert api.get("Pod", namespace, "flight-next-pod")["spec"]["initContainers"][0]["image"] == "localhost/baton:dev"

    unfinished = api.create(namespace, restricted_run("unfinished", [runs.task("a", "sleep 600")]))
    api.wait_running(namespace, "unfinished-a-pod")
    release.uninstall()
    assert runs.outcome(flight.stored()) == ("True", "Completed")
    assert api.get("PipelineRun", namespace, "unfinished")["metadata"]["uid"] == unfinished["metadata"]["uid"]
    assert api.list("ClusterRole", labels="app.kubernetes.io/part-of=baton") == []

    # Installing again takes the kept CRDs back.
    assert "WARNING" not in release.helm("install", {"replicaCount": 0}).stdout

    # With no operator, nothing holds up a deletion.
    run("kubectl", "delete", "pipelineruns", "--all", "--namespace", namespace, "--timeout", "60s")
    kinds = "TaskRun", "Pod", "PersistentVolumeClaim"
    until(lambda: not any(api.list(kind, namespace) for kind in kinds), "the runs' children to go")
