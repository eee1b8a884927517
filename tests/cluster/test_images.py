"""Steps with no command, whose images the operator and the kubelet both read from a real registry."""

import io
import tarfile

import pytest

from tests.registry.server import Server, pull_secret
from tests.support import cluster
from tests.support.faults import core, message
from tests.support.runs import outcome, task_run

pytestmark = pytest.mark.native
LOGIN = "ann", "p@ss: word"


def push(server):
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        archive.add("/bin/busybox", "busybox")
    greeter = server.push(
        "greet:own", ["/busybox", "echo", "$(HOME)"], ["world"], cluster.ARCHITECTURE, tar=layer.getvalue()
    )
    other = server.push("greet:other", ["/wrong"], architecture="s390x")
    return server.push_index("greet:1", [other, greeter])["digest"]


def test_a_public_image(api, namespace, tmp_path):
    with Server(tmp_path) as server:
        digest, image = push(server), f"{server.host}/greet:1"
        steps = {"name": "plain", "image": image}, {"name": "args", "image": image, "args": ["you"]}
        absent = api.create(namespace, task_run("absent", {"image": f"{server.host}/absent"}))
        run = api.run(namespace, task_run("run", *steps))
        absent = api.wait_finished(absent)
    assert outcome(run) == ("True", "Succeeded"), message(run)
    assert api.logs(namespace, "run-pod", "step-plain") == "$(HOME) world\n"
    assert api.logs(namespace, "run-pod", "step-args") == "$(HOME) you\n"
    assert api.get("Pod", namespace, "run-pod")["spec"]["containers"][0]["image"] == f"{server.host}/greet@{digest}"
    assert outcome(absent) == ("False", "PodCreationFailed")
    assert "the registry does not have it" in message(absent)


def test_an_image_behind_a_password(api, namespace, tmp_path):
    with Server(tmp_path, LOGIN) as server:
        push(server)
        step, secrets = {"image": f"{server.host}/greet:1"}, [{"name": "pull"}]
        api.create(namespace, pull_secret(server.host, *LOGIN))
        api.create(namespace, core("ServiceAccount", "puller", imagePullSecrets=secrets))
        allowed = [
            api.create(namespace, task_run("account", step, serviceAccountName="puller")),
            api.create(namespace, task_run("template", step, podTemplate={"imagePullSecrets": secrets})),
        ]
        for run in map(api.wait_finished, allowed):
            assert outcome(run) == ("True", "Succeeded"), message(run)
            assert api.logs(namespace, run["status"]["podName"]) == "$(HOME) world\n"
        denied = api.run(namespace, task_run("denied", step))  # although the entrypoint is now cached
    assert outcome(denied) == ("False", "PodCreationFailed")
    assert "no pull Secret is for this registry" in message(denied)
