"""`python -m tests.bench.limits [NAME...]`: try limits at a tenth, just below and ten times past, with no cluster.

Each try is a process of its own, with a cap on memory and CPU time. What passes or fails is the refusal and the caps.
"""

import asyncio
import base64
import gzip
import io
import itertools
import json
import multiprocessing
import os
import random
import resource
import sys
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from dulwich.object_format import SHA1
from dulwich.objects import Blob, Commit, Tree
from dulwich.pack import pack_object_header
from dulwich.protocol import pkt_line

from baton.api import limits
from baton.api.faults import summary
from baton.api.kinds import run_view
from baton.controllers.answering.workers import Workers
from baton.controllers.reconciling.stopwatch import Overrun, Stopwatch
from baton.definitions import carried
from baton.engine.loop import with_answers
from baton.engine.plan import Observed, Settings
from baton.engine.questions import CheckInput, EvaluateGuards, reading_only
from baton.engine.refusals import Refusal
from baton.local.preview import DryRun, Scenario
from baton.manifests import documents, envelope
from baton.manifests.checking import Checker
from baton.outside.errors import OutsideError
from baton.outside.resolvers import bundles
from baton.outside.resolvers.client import first_document
from baton.pipelines import ready
from tests.remote.resolving import resolve
from tests.remote.test_many_lookups import outcomes
from tests.support import ROOT
from tests.support.runs import condition, finished, guard, manifest, named, pipeline_run, step, task, task_spec
from tests.support.site import Site
from tests.unit.tasks.test_retry_rules import Cluster

MEMORY_CAP, CPU_CAP = 3 << 30, 300
GREETING = "application/x-git-upload-pack-advertisement"


def played(*manifests, **scenario):
    """The message of a run that fails in `baton plan`, or "" if it succeeds."""
    placed = [each | {"metadata": each["metadata"] | {"namespace": "team"}} for each in manifests]
    dry = DryRun(Scenario(**scenario), Settings())
    if condition(run := dry.run(placed, 1_900_000_000).raw)["status"] == "True":
        return ""
    failed = (each for each in map(condition, [run, *dry.store.items("TaskRun")]) if each["status"] == "False")
    return "; ".join(each["message"] for each in failed)


def run_of(*tasks, scenario=None, **fields):
    return played(pipeline_run("run", tasks, **fields), **scenario or {})


def faults_of(tasks):
    run = run_view(pipeline_run("run", tasks, metadata={"namespace": "team"}))
    return with_answers(ready.check, Observed(run), reading_only(lambda _: None))


def noise(size):
    return base64.b64encode(random.Random(size).randbytes(size))[:size].decode()


def fanned(name, size):
    return task(name, spec={"params": [{"name": "p"}]}, matrix={"params": named({"p": list(map(str, range(size)))})})


def nested(depth, innermost, around):
    for _ in range(depth):
        innermost = around(innermost)
    return innermost


def launched(size):
    given = {"spec": {"params": [{"name": "p"}]}, "params": named({"p": "$(params.text)" * 5})}
    return run_of(*(task(f"t{n}", **given) for n in range(size // 500_000)), params=named({"text": "x" * 100_000}))


def with_options(options):
    return run_of(task("a"), metadata={"annotations": {"baton.dev/tasks": json.dumps({"a": options})}})


def lockers(count):
    """Each combination of a matrix has a lock of its own. The run is cancelled once all that may have started."""
    options = {"baton.dev/tasks": json.dumps({"a": {"locks": ["l-$(params.p)"]}})}
    run = pipeline_run("run", [fanned("a", count)], metadata={"namespace": "team", "annotations": options})
    dry, running = DryRun(Scenario(cancel={"a": "Cancelled"}), Settings()), []
    dry.store.watchers.append(lambda _: running.append(len(dry.store.unended("Pod"))))
    assert dry.run([run], 1_900_000_000).has_ended
    return "" if max(running) == count else f"{max(running)} ran at once"


def depth(levels):
    calls = [task("a"), *({"name": "a", "pipelineRef": {"name": f"p{n}"}} for n in range(levels))]
    pipelines = [manifest("Pipeline", f"p{n}", {"tasks": [call]}) for n, call in enumerate(calls[:-1])]
    return played(*pipelines, pipeline_run("run", calls[-1:]))


def nesting(levels):
    custom = {"apiVersion": "example.dev/v1", "kind": "K", "spec": nested(max(levels - 6, 0), {}, lambda x: {"a": x})}
    return summary(faults_of([{"name": "a", "taskSpec": custom}]))


def retries(count):
    message = run_of(task("a", retries=count), scenario={"fail": ["a"]})
    return message if "].retries" in message else ""


def reference(length):
    name = "p" * (length - len("$(params.)"))
    return run_of(task("a", when=[guard(f"$(params.{name})", "x")]), params=named({name: "x"}))


def cel_cost(cost):
    when = [{"cel": "'$(params.text)'.matches('a{200}')"}]  # each character costs 1,200
    return run_of(task("a", when=when), params=named({"text": "b" * (cost // 1200 - 100)}))


def results(size, each):
    written = {("a", f"r{n}"): "x" * min(each, size - start) for n, start in enumerate(range(0, size, each))}
    return run_of(task("a", results=[name for _, name in written]), scenario={"results": written})


def filled(strings, references):
    when = [guard("x", *["$(params.text)" * references] * strings)]
    return run_of(task("a", when=when), params=named({"text": "y" * 10_000}))


def snapshot(size):
    tasks = [manifest("Task", f"t{n}", task_spec(description="x" * 500_000)) for n in range(size // 500_000)]
    uses = [{"name": f"t{n}", "taskRef": {"name": f"t{n}"}} for n in range(len(tasks))]
    return played(*tasks, pipeline_run("run", uses))


def remote_definitions(size):
    """Each file is 100 KB once it is compressed."""
    count = size // 100_000
    with Site() as site:
        site.pages |= {f"/{n}": f"a: {noise(132_000)}" for n in range(count)}
        found, _ = outcomes(site, count)
    return next((each.message for each in found if isinstance(each, Refusal)), "")


def refusal(call, *args):
    try:
        call(*args)
    except (ValueError, OutsideError, Refusal) as error:
        return str(error)
    return ""


def layer(size):
    archive, member = io.BytesIO(), tarfile.TarInfo("task")
    member.size = size - 20_480  # room for the archive's own blocks
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(member, io.BytesIO(b" " * member.size))
    return refusal(bundles._unpacked, gzip.compress(archive.getvalue()))


def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(10_000))  # the operator's stopwatch ticks in user time, and asking for the time is not that


def hold(size):
    return len(bytearray(size))


def in_a_worker(kind, function, *amounts):
    async def main():
        workers = Workers()
        try:
            for number, amount in enumerate(amounts):
                await workers.answer(kind("team", "the job", number, function, (amount,)), "uid")
        finally:
            await workers.close()

    return refusal(asyncio.run, main())


def faults_listed(count):
    listed = len(faults_of([task("a", runAfter=[f"no-{n}" for n in range(count)])]))
    return "" if listed == count else f"{listed} are listed"


def foreseen(fields):
    """The last task has a fault that only its pod shows."""
    env = [{"name": f"E{n}", "value": "x"} for n in range(1000)]
    tasks = [task(f"t{n}", step(env=env)) for n in range(fields // 2000)]
    return "" if faults_of([*tasks, task("last", step(image="NOT AN IMAGE"))]) else f"{limits.FORESEEN} were checked"


def status_of(run, **scenario):
    placed = run | {"metadata": {"name": "run", "namespace": "team"}}
    return DryRun(Scenario(**scenario), Settings()).run([placed], 1_900_000_000).status


def guards_shown(size):
    tasks = [task(f"t{n}", when=[guard("$(params.text)", "y")]) for n in range(100)]
    run = pipeline_run("run", tasks, params=named({"text": "x" * (size // 100 - 60)}))
    skipped = status_of(run)["skippedTasks"]
    is_cut = "…" in skipped[0]["whenExpressions"][0]["input"]
    assert len(json.dumps([each["whenExpressions"] for each in skipped])) < 1.1 * limits.GUARDS
    return f"cut to {limits.GUARDS}" if is_cut else ""


def results_kept(size):
    written = {(f"t{n}", "r"): "x" * (size // 20 - 10) for n in range(20)}
    status = status_of(pipeline_run("run", [task(name, results=["r"]) for name, _ in written]), results=written)
    state = json.loads(status["annotations"]["baton.dev/state"])
    assert state["kept"] <= limits.KEPT
    return "" if state["kept"] > size - 100 else f"kept up to {limits.KEPT}"


def linted(size, each):
    """Lint a file of dense Tasks, which have up to `each` bytes, both as YAML and as JSON."""
    head = (
        "---\napiVersion: tekton.dev/v1\nkind: Task\nmetadata: {name: t%d}\nspec:\n  steps:\n  - image: i\n    env:\n"
    )
    with tempfile.TemporaryDirectory() as folder, (path := Path(folder, "task.yaml")).open("w") as file:
        for start in range(0, size, each):
            file.write(head % start)
            file.writelines(f"    - {{name: a{n:07}, value: b}}\n" for n in range(min(each, size - start) // 33))
        file.flush()
        files = documents.read([str(path)], "team")
    checker = Checker(files)
    found = files.unreadable or [finding for each in files.documents for finding in checker.check(each)[0]]
    return "; ".join(each.message for each in found)


def document(size):
    item = manifest("Task", "t", task_spec(description="x" * size))
    return "; ".join(each.message for each in envelope.check(item))


def json_path_cost(cost):
    """The filter has nine names, so the path goes over the text ten times."""
    given = named({"p": f"$(params.text[?({' && '.join(['@.a'] * 9)})].a)"})
    text = json.dumps([{"a": 1}] * (cost // 20))
    return run_of(
        task("a", spec={"params": [{"name": "p", "type": "array"}]}, params=given), params=named({"text": text})
    )


def plan_cpu(seconds):
    watch = Stopwatch()
    try:
        with watch.interrupting():
            watch.run(run_view(pipeline_run("run", [])), lambda: burn(seconds), lambda *_: None)
    except Overrun:
        return f"interrupted at {limits.PLAN_CPU} s"
    return ""


def free_retries(count):
    cluster = Cluster()
    for _ in range(count):
        cluster.end("unplaced")
        if finished(cluster.task_run):
            return f"it failed after {len(cluster.pods) - 1} pods were made again"
    return ""


def fetched(size):
    """A server of the protocol's version 0 sends one blob of this size before the Task. None of it is stored."""
    task_file = Blob.from_string(b"a: 1")
    tree = Tree()
    tree.add(b"t.yaml", 0o100644, task_file.id)
    person = b"a <a@example.com> 0 +0000"
    commit = Commit.from_string(b"tree %s\nauthor %s\ncommitter %s\n\nm\n" % (tree.id, person, person))

    def packed(kind, length, chunks):
        yield bytes(pack_object_header(kind, None, length, SHA1))
        deflater = zlib.compressobj(0)
        yield from map(deflater.compress, chunks)
        yield deflater.flush()

    def whole(each):
        return packed(each.type_num, each.raw_length(), each.as_raw_chunks())

    def reply():
        yield pkt_line(b"NAK\n")
        filler = packed(Blob.type_num, size - size % 60_000, itertools.repeat(bytes(60_000), size // 60_000))
        for chunk in itertools.chain([b"PACK\0\0\0\2\0\0\0\4"], whole(commit), whole(tree), filler, whole(task_file)):
            yield from (pkt_line(b"\1" + chunk[at : at + 65_000]) for at in range(0, len(chunk), 65_000))
        yield pkt_line(b"\1" + bytes(20)) + b"0000"

    refs = pkt_line(commit.id + b" refs/heads/main\0side-band-64k\n") + b"0000"
    with Site() as site:
        site.pages["/r/info/refs?service=git-upload-pack"] = 200, {"Content-Type": GREETING}, refs
        site.pages["/r/git-upload-pack"] = lambda _: (200, {}, reply())
        params = {"url": f"{site.url}/r", "revision": "main", "pathInRepo": "t.yaml"}
        return refusal(lambda: resolve("git", params, timeout="5m"))


class Trial(NamedTuple):
    attempt: Callable[[int], str]
    """Given a size, it returns the message of the refusal, or "" if there is none."""
    below: float = 0.98
    """The share of the limit that is just below it, once what surrounds the input is counted."""


TRIALS = {
    "files": Trial(lambda n: linted(n, 1 << 20)),
    "TASKS": Trial(lambda n: run_of(*(task(f"t{i}", runAfter=[f"t{i - 1}"] if i else []) for i in range(n))), 1),
    "MATRIX": Trial(lambda n: run_of(fanned("a", n)), 1),
    "TASK_RUNS": Trial(lambda n: run_of(*(fanned(f"t{i}", 100) for i in range(n // 100))), 1),
    "LAUNCHED": Trial(launched),
    "LOCKS": Trial(lambda n: with_options({"locks": [f"l{i}" for i in range(n)]}), 1),
    "LOCKERS": Trial(lockers, 1),
    "HOLD": Trial(lambda n: with_options({"holdOnFailure": f"{n}s"}), 1),
    "DEPTH": Trial(depth, 1),
    "STEPS": Trial(lambda n: run_of(task("a", *["true"] * n)), 1),
    "RETRIES": Trial(retries, 1),
    "NESTING": Trial(nesting),
    "REFERENCE": Trial(reference, 1),
    "CEL_LENGTH": Trial(lambda n: run_of(task("a", when=[{"cel": f"'{'x' * (n - 8)}' != ''"}])), 1),
    "CEL_COST": Trial(cel_cost),
    "RESULT": Trial(lambda n: run_of(task("a", results=[{"name": "r", "default": "x" * n}]))),
    "RESULTS": Trial(lambda n: results(n, 200_000)),
    "WORD": Trial(lambda n: run_of(task("a", step(args=["x" * n])))),
    "SCRIPTS": Trial(lambda n: run_of(task("a", "x" * n))),
    "VALUE": Trial(lambda n: filled(1, n // 10_000)),
    "SUBSTITUTED": Trial(lambda n: filled(n // 500_000, 50)),
    "SNAPSHOT": Trial(snapshot),
    "CARRIED": Trial(lambda n: refusal(carried.encode, [{"spec": noise(n)}])),
    "DEFINITION": Trial(lambda n: refusal(first_document, b"- a\n" * (n // 4))),
    "FETCHED": Trial(remote_definitions, 0.95),
    "LAYER": Trial(layer, 1),
    "OBJECT": Trial(lambda n: run_of(task("a", spec={"description": noise(n // 2)})), 0.85),
    "GUARD_CPU": Trial(lambda n: in_a_worker(EvaluateGuards, burn, *[0.1] * (n * 10)), 0.9),
    "CHECK_CPU": Trial(lambda n: in_a_worker(CheckInput, burn, n), 0.9),
    "WORKER_MEMORY": Trial(lambda n: in_a_worker(CheckInput, hold, n), 0.75),
    "FAULTS": Trial(faults_listed, 1),
    "FORESEEN": Trial(foreseen, 0.9),
    "GUARDS": Trial(guards_shown),
    "KEPT": Trial(results_kept),
    "FREE_RETRIES": Trial(free_retries, 1),
    "JSONPATH_COST": Trial(json_path_cost),
    "PLAN_CPU": Trial(plan_cpu, 0.9),
    "FETCH": Trial(fetched),
    "DOCUMENT": Trial(document),
}
OTHER_FIGURES = {"files": (documents.FILE_BYTES, "16 MiB"), "HOLD": (limits.HOLD, "24h")}


class Cost(NamedTuple):
    message: str
    seconds: float
    megabytes: float


def _measure(attempt, size, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP, CPU_CAP))
    message = attempt(size)
    pipe.send(Cost(message, time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))


def capped(attempt, size):
    """The cost includes making the input. Raises EOFError if the try crashes or meets a cap."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_measure, args=(attempt, size, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    finally:
        process.join()


def shares(name):
    return 0.1, TRIALS[name].below, 10


def tried(name, share):
    """Return the size and the cost of one try, which is None if it crashed or met a cap."""
    limit = OTHER_FIGURES[name][0] if name in OTHER_FIGURES else getattr(limits, name)
    size = max(int(limit * share), 1)
    try:
        return size, capped(TRIALS[name].attempt, size)
    except EOFError:
        return size, None


def holds(name, tries):
    """Print the three tries of a limit, and return whether each went as the manual says."""
    stated = OTHER_FIGURES[name][1] if name in OTHER_FIGURES else str(getattr(limits, name))
    went_right = True
    for share, (size, cost) in zip(shares(name), tries, strict=True):
        if not cost:
            print(f"{name:14}{size:>15,}  WRONG: it crashed or met a cap", flush=True)
            went_right = False
            continue
        is_right = stated in cost.message if share > 1 else not cost.message
        went_right &= is_right
        verdict = f"{'' if is_right else 'WRONG: '}{cost.message[-90:] or 'accepted'}"
        if went_right and 0.1 < share <= 1 and cost.seconds > 1:
            tenth, its_cost = tries[0]
            verdict += f": {size / tenth:.0f} times the size, {cost.seconds / its_cost.seconds:.0f} times the CPU"
        print(f"{name:14}{size:>15,}{cost.seconds:7.1f} s{cost.megabytes:6.0f} MB  {verdict}", flush=True)
    return went_right


def main(names):
    if unknown := set(names) - set(TRIALS):
        return f"there is no trial of {', '.join(unknown)}; choose from {' '.join(TRIALS)}"
    run_of(task("a"))  # which builds the models once for every try
    with ProcessPoolExecutor(min(os.cpu_count(), 4), multiprocessing.get_context("fork")) as pool:
        tries = {name: [pool.submit(tried, name, share) for share in shares(name)] for name in names or TRIALS}
        held = [holds(name, [each.result() for each in futures]) for name, futures in tries.items()]
    if untried := [name for name in vars(limits) if name.isupper() and name not in {"KIB", *TRIALS}]:
        return f"there is no trial of {', '.join(untried)}"
    return 0 if all(held) else 1


if __name__ == "__main__":
    from tests.bench import limits as importable  # a worker finds its job's function by its module's name

    os.environ["PYTHONPATH"] = str(ROOT)
    sys.exit(importable.main(sys.argv[1:]))
