"""`baton operator` as a process that a test can read, freeze and kill."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.support.wait import until

PROGRAM = os.environ.get("TEST_BATON") or str(Path(sys.executable).with_name("baton"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Endpoint:
    """What can be read from an operator, whichever process started it."""

    def __init__(self, port, log_file):
        self.port, self.log_file = port, Path(log_file)

    def http(self, where):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(f"http://127.0.0.1:{self.port}{where}", timeout=10)

    def ready(self):
        try:
            return self.http("/readyz").ok
        except requests.RequestException:
            return False

    def status(self):
        return self.http("/status").json()

    def shards_led(self):
        return [shard["shard"] for shard in self.status()["shards"] if shard["state"] == "ALIVE"]

    def metrics(self):
        return self.http("/metrics").text

    def metric(self, name, **labels):
        """The sum of the samples that have this name and at least these labels."""
        samples = (sample for family in text_string_to_metric_families(self.metrics()) for sample in family.samples)
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    def log(self):
        return self.log_file.read_text()

    def wait_state(self, state, timeout=60):
        until(lambda: self.status()["state"] == state, lambda: f"{state}:\n{self.log()[-4000:]}", timeout)
        return self


class Operator(Endpoint):
    """Starts at once. Call wait_ready() before reading from it."""

    def __init__(self, log_file, *flags, env=None, kubeconfig=None, program=PROGRAM):
        super().__init__(free_port(), log_file)
        command = [program, "operator", "--http-host", "127.0.0.1", "--http-port", self.port, *flags]
        environment = {**os.environ, "KUBECONFIG": str(kubeconfig or os.environ["KUBECONFIG"]), **(env or {})}
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @property
    def pids(self):
        return [self.process.pid]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def wait_ready(self, timeout=90):
        def ready():
            assert self.process.poll() is None, f"the operator exited {self.process.returncode}:\n{self.log()[-4000:]}"
            return self.ready()

        until(ready, lambda: f"/readyz:\n{self.log()[-4000:]}", timeout)
        return self

    def signal(self, number):
        self.process.send_signal(number)

    def freeze(self):
        self.signal(signal.SIGSTOP)

    def thaw(self):
        self.signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, timeout=20):
        """End it with SIGTERM and return its exit status. One that hangs is killed, and fails the test."""
        self.process.terminate()
        self.thaw()
        try:
            return self.process.wait(timeout)
        finally:
            self.kill()
