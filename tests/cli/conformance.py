"""For hack/conform-local: `lint|host|podman SET...`. Outcomes are compared by the cases' own conform.py."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import conform
from click.testing import CliRunner

from baton.cli.main import main
from tests.cli import podman

BATON = os.environ.get("TEST_BATON", "baton")


def recorded(case):
    return json.loads(case.with_suffix(".json").read_text())


def lint(case):
    done = CliRunner().invoke(main, ["lint", str(case)], catch_exceptions=False)
    if case.parent.name != "invalid":
        return done.stdout.splitlines() if done.exit_code else []
    placed = re.search(rf"^{re.escape(str(case))}:\d+:\d+: (?!warning)", done.stdout, re.MULTILINE)
    return [] if done.exit_code == 1 and placed else ["should be refused, with a line number"]


def run(case, flags, env):
    command = [BATON, "run", *flags, "-o", "json", case]
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=tempfile.gettempdir(), timeout=120)
    if not done.stdout:
        return done.stderr.splitlines()[-5:]
    items = json.loads(conform.UID.sub("<uid>", done.stdout))["items"]
    children = [each for each in items if each["kind"] == "TaskRun"]
    runs = [
        conform.pipeline_outcome(each, children) if each["kind"] == "PipelineRun" else conform.task_outcome(each)
        for each in items
        if not each["metadata"].get("ownerReferences")
    ]
    problems = list(conform.differences(recorded(case), {"runs": runs}))
    return problems + [f"exited {done.returncode}"] * (done.returncode != any(r["status"] != "True" for r in runs))


def check(mode, *sets):
    cases = [case for each in sets for case in sorted(Path(os.environ["CONFORMANCE"], "cases", each).rglob("*.yaml"))]
    if mode == "podman" and podman.lacking():
        return f"missing: {', '.join(podman.lacking())}; `hack/tools test` installs them"
    flags = podman.FLAGS if mode == "podman" else ["--host"]
    with podman.podman() if mode == "podman" else contextlib.nullcontext() as env, ThreadPoolExecutor(3) as pool:
        found = list(map(lint, cases) if mode == "lint" else pool.map(lambda case: run(case, flags, env), cases))
    for case, problems in zip(cases, found, strict=True):
        if problems:
            print(f"FAIL {case.parent.name}/{case.stem}", *problems[:6], sep="\n  ")
    failed = sum(map(bool, found))
    print(f"{len(cases) - failed} passed, {failed} failed")
    return int(failed > 0 or not cases)


if __name__ == "__main__":
    sys.exit(check(*sys.argv[1:]))
