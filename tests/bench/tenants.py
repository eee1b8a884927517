"""What the costliest legal inputs of one namespace do to a small run in another, and to the operator's memory."""

import contextlib
import http.client
import json
import re
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.bench import limits, tools
from tests.bench.tools import Node, chain, new_namespace, operator, seconds_to_succeed
from tests.support.remote import remote
from tests.support.runs import finished, manifest, named, outcome, pipeline_run, step, task, task_spec
from tests.support.site import Site

FLAGS = "--resolvers", json.dumps({"allowLoopback": True})
MEMORY_CAP = 4 << 30
MEGABYTE = "x" * 1_000_000


def using(refs):
    return {"tasks": [{"name": f"t{n}", "taskRef": ref} for n, ref in enumerate(refs)]}


def stored(count, description):
    tasks = [manifest("Task", f"t{n}", task_spec(description=f"{n}{description}")) for n in range(count)]
    return tasks, using({"name": f"t{n}"} for n in range(count))


def served(site, folder, count, page):
    site.pages |= {f"/{folder}/{n}": page for n in range(count)}
    return [], using(remote("http", url=f"{site.url}/{folder}/{n}") for n in range(count))


def regular_expressions(site):
    when = [{"cel": "'$(params.text)'.matches('^(a|b)*a(a|b){12}c$')"}]
    params = [{"name": "text", "default": "ab" * 50_000}]
    return [], {"params": params, "tasks": [task(f"t{n}", when=when) for n in range(1000)]}


def nested_loops(site):
    numbers, searches = list(range(99)), " && ".join(["''.matches('')"] * 150)
    return [], {"tasks": [task("a", when=[{"cel": f"{numbers}.all(a, {numbers}.all(b, {searches}))"}])]}


def slow_server(site):
    return served(site, "slow", 200, lambda _: time.sleep(0.5) or manifest("Task", "t", task_spec()))


def fetched_megabytes(site):
    return served(site, "large", 3, json.dumps(manifest("Task", "t", task_spec(description=MEGABYTE))))


def stragglers(site):
    """Each run has files of its own, and holds them while its last is slow to come."""

    def page(seconds):
        return lambda _: time.sleep(seconds) or json.dumps(manifest("Task", "t", task_spec(description=MEGABYTE)))

    site.pages |= {f"/own/{run}/{n}": page(0 if n else 20) for run in range(21) for n in range(30)}
    return [], using(remote("http", url=f"{site.url}/own/$(params.run)/{n}") for n in range(30))


def json_paths(site):
    params = [{"name": "text", "default": json.dumps([{"n": n} for n in range(10_000)])}]
    given = ({"p": f"$(params.text[?(@.n == {n})].n)"} for n in range(1000))
    spec = {"params": [{"name": "p", "type": "array"}]}
    return [], {"params": params, "tasks": [task(f"t{n}", spec=spec, params=named(p)) for n, p in enumerate(given)]}


def large_params(site):
    given = {"spec": {"params": [{"name": "p"}]}, "params": named({"p": "$(params.text)" * 10})}
    params = [{"name": "text", "default": "x" * 100_000}]
    return [], {"params": params, "tasks": [task(f"t{n}", **given) for n in range(1000)]}


def dense_tasks(site):
    env = named({f"E{n}": "x" for n in range(5000)})
    tasks = [manifest("Task", f"t{n}", task_spec(step(env=env), description=str(n))) for n in range(20)]
    return tasks, using({"name": f"t{n}"} for n in range(20))


INPUTS = {
    "1,000 regular expressions over 100 KB": regular_expressions,
    "Searches in nested loops": nested_loops,
    "400 Tasks of 1 MB": lambda site: stored(400, MEGABYTE),
    "1,000 small Tasks": lambda site: stored(1000, ""),
    "Five files of 349,000 documents": lambda site: served(site, "empty", 5, "{}\n" * 349_000),
    "A chain of 2,000": lambda site: ([], {"tasks": chain(2000)}),
    "A snapshot of 30 MB": lambda site: stored(30, MEGABYTE),
    "Three remote Tasks of 1 MB in each of ten namespaces": fetched_megabytes,
    "2,000 misspelt names": lambda site: ([], {"tasks": [task(f"t-{n}", runAfter=[f"t_{n}"]) for n in range(2000)]}),
    "200 files of a slow server": slow_server,
    "1,000 JSONPaths over 130 KB": json_paths,
    "20 Tasks of 5,000 variables": dense_tasks,
    "1,000 params of 1 MB": large_params,
    "30 remote Tasks of 1 MB, of which one is slow": stragglers,
}
IN_MANY_NAMESPACES = ("Three remote Tasks of 1 MB in each of ten namespaces",)


def command_of(pid):
    with contextlib.suppress(OSError):  # it has just ended
        return Path(f"/proc/{pid}/cmdline").read_bytes()


def resident_megabytes(pid):
    """That of a process and its children together."""
    with contextlib.suppress(OSError, TypeError):  # it has just ended
        own = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
        children = " ".join(each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children")).split()
        # Until a new child has started its own program, it shows its parent's memory as its own.
        return own + sum(resident_megabytes(child) for child in children if command_of(child) != command_of(pid))
    return 0


@contextlib.contextmanager
def sampling(measure):
    """Gives a list, to which a thread adds `measure()` every 50 ms."""
    samples, stop = [], threading.Event()

    def sample():
        while not stop.wait(0.05):
            samples.append(measure())

    with ThreadPoolExecutor(1) as pool:
        sampler = pool.submit(sample)
        try:
            yield samples
        finally:
            stop.set()
    sampler.result()


def stall(process):
    """The CPU time that the event loop spends before it answers a request. Load on the machine does not add to that."""

    def loop_seconds():
        return int(Path(f"/proc/{process.pids[0]}/schedstat").read_text().split()[0]) / 1e9

    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", process.port)) as connection:
        connection.request("GET", "/healthz")
        before = loop_seconds()
        connection.getresponse()
        return loop_seconds() - before


def small_runs_beside(api, process, quiet, runs, seconds):
    """Create the costly runs. Small runs then follow each other until those have ended, or for `seconds`."""
    left, ends, waits = [(where, run["metadata"]["name"]) for where, run in runs], [], []
    with (
        sampling(lambda: resident_megabytes(process.pids[0])) as memory,
        sampling(lambda: stall(process)) as stalls,
        ThreadPoolExecutor(1) as pool,
    ):
        created, deadline = pool.submit(lambda: [api.create(*each) for each in runs]), time.monotonic() + seconds
        while not waits or (left and time.monotonic() < deadline):
            waits.append(seconds_to_succeed(api, quiet, pipeline_run(f"small-{len(runs)}-{len(waits)}", chain(1))))
            while left and created.done() and created.result() and finished(run := api.get("PipelineRun", *left[0])):
                ends.append(outcome(run)[1])
                del left[0]
            time.sleep(0.2)
    figures = {
        "slowest small run, s": max(waits),
        "longest stall, s of CPU": max(stalls),
        "operator and workers, MB": max(memory),
        "operator alone, MB": tools.megabytes(process),
        "still running": len(left),
    }
    return figures | {f"ended as {reason}": ends.count(reason) for reason in ends}


def numbered_run(number, pipeline):
    """It has a param and a description of its own, so that no two share a snapshot or a parsed pipeline."""
    spec = {"pipelineSpec": pipeline | {"description": str(number)}, "params": named({"run": str(number)})}
    return manifest("PipelineRun", f"r{number}", spec)


def once_and_twenty_times(api, name, definitions, pipeline, spread, seconds):
    """The twenty meet the same operator as the one did, which is watched for half the time and then goes on."""
    quiet, *noisy = (new_namespace(api, f"{name}-{n}") for n in range(1 + spread))
    tools.create_all(api, noisy[0], definitions)
    watched = [word for each in (quiet, *noisy) for word in ("--namespace", each)]
    runs = [(noisy[n % spread], numbered_run(n, pipeline)) for n in range(21 * spread)]
    with contextlib.ExitStack() as stack:
        for each in (quiet, *noisy):
            stack.enter_context(Node(api, each))
        process = stack.enter_context(operator(*watched, *FLAGS))
        resource.prlimit(process.pids[0], resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        tools.wait_idle(process)
        alone = [seconds_to_succeed(api, quiet, pipeline_run(f"alone-{n}", chain(1))) for n in range(2)]
        at_start = {"a small run before, s": alone[-1], "operator's peak at its start, MB": tools.megabytes(process)}
        yield 1, small_runs_beside(api, process, quiet, runs[:spread], seconds / 2) | at_start
        yield 20, small_runs_beside(api, process, quiet, runs[spread:], seconds)


def tenants(api, seconds=30, *chosen):
    """`chosen` picks inputs by their number, from 1."""
    with Site() as site:
        for number, (title, make) in enumerate(INPUTS.items(), 1):
            if number in chosen or not chosen:
                spread = 10 if title in IN_MANY_NAMESPACES else 1
                for copies, figures in once_and_twenty_times(api, f"tenant-{number}", *make(site), spread, seconds):
                    yield f"{number}. {title}, {copies} at once", figures
    if not chosen:
        commands = {
            "baton plan on a chain of 2,000": (limits.TRIALS["TASKS"].attempt, 2000),
            "baton lint on a dense 4 MB": (lambda size: limits.linted(size, size), 4 << 20),
        }
        for title, trial in commands.items():
            cost = limits.capped(*trial)
            yield title, {"CPU, s": cost.seconds, "peak memory, MB": cost.megabytes}
