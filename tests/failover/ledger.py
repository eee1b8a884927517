"""A folder on the node that steps write their starts to, so that no test takes the status's word for what ran."""

from collections import Counter

from tests.support.runs import guard, outcome, pipeline_run, results, skipped, step, task
from tests.support.wait import until


class Ledger:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "starts").touch()

    def task(self, name, then="true", held=False, **fields):
        """A pipeline's task. A held one runs until release(name)."""
        wait = f"until [ -e /ledger/{name}.released ]; do sleep 0.2; done\n" if held else ""
        script = f"echo {name} >>/ledger/starts\n{wait}{then}"
        volumes = [{"name": "ledger", "hostPath": {"path": str(self.folder)}}]
        mounts = [{"name": "ledger", "mountPath": "/ledger"}]
        return task(name, step(script, volumeMounts=mounts), spec={"volumes": volumes}, **fields)

    def starts(self):
        return Counter((self.folder / "starts").read_text().split())

    def wait_started(self, name, times=1):
        until(lambda: self.starts()[name] >= times, f"start {times} of {name}")

    def release(self, name):
        (self.folder / f"{name}.released").touch()


class Story:
    """The run that most scenarios disturb. `build` is held; its result decides which of the next two tasks runs."""

    def __init__(self, api, namespace, ledger):
        self.api, self.namespace, self.ledger = api, namespace, ledger

    def begin(self):
        ledger, built = self.ledger, "$(tasks.build.results.kind)"
        tasks = [
            ledger.task("build", "printf release >$(results.kind.path)", held=True, results=["kind"]),
            ledger.task("ship", when=[guard(built, "release")]),
            ledger.task("preview", when=[guard(built, "draft")]),
        ]
        last = [ledger.task("report", when=[guard("$(tasks.ship.status)", "Succeeded")])]
        spec = {"results": [{"name": "kind", "value": built}]}
        self.run = self.api.create(self.namespace, pipeline_run("run", tasks, last, spec))
        ledger.wait_started("build")

    def end_build(self):
        self.ledger.release("build")

    def wait_built(self):
        self.api.wait("Pod", self.namespace, "run-build-pod", lambda pod: pod["status"]["phase"] == "Succeeded")

    def ends_as_with_no_fault(self):
        self.end_build()
        run = self.api.wait_finished(self.run)
        assert outcome(run) == ("True", "Completed")
        assert results(run) == {"kind": "release"}
        assert skipped(run) == {"preview": "When Expressions evaluated to false"}
        assert self.ledger.starts() == {"build": 1, "ship": 1, "report": 1}
        pods = {pod["metadata"]["name"] for pod in self.api.list("Pod", self.namespace)}
        assert pods == {"run-build-pod", "run-ship-pod", "run-report-pod"}
        return run
