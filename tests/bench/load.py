"""The operator's own cost, on a cluster with no node: every pod succeeds as soon as it is let run."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench import tools
from tests.bench.tools import Node, chain, cpu_seconds, megabytes, new_namespace, operator, seconds_to_succeed
from tests.support.api import path
from tests.support.runs import guard, pipeline_run, task
from tests.support.wait import until

RUNS = 250
TASKS_A_RUN = 4
COUNTED = ("pods", "taskruns", "pipelineruns", "events")


def typical(name):
    """Three tasks in a chain, then two guarded finally tasks of which one runs."""
    last = [task(word, when=[guard("$(tasks.status)", "Succeeded", operator=word)]) for word in ("in", "notin")]
    return pipeline_run(name, chain(3), last)


def burst(api, process, namespace, runs=RUNS):
    tasks = runs * TASKS_A_RUN
    with Node(api, namespace) as node:
        bare = tasks / seconds_to_succeed(api, namespace, *(tools.bare_pod(f"bare-{n}") for n in range(tasks)))
        written = tools.writes(api, COUNTED)
        cpu = cpu_seconds(process)
        rate = tasks / seconds_to_succeed(api, namespace, *(typical(f"run-{n}") for n in range(runs)))
        time.sleep(3)  # for the last Events
    return {
        "tasks a second": rate,
        "bare pods a second": bare,
        "rate to bare": rate / bare,
        "writes a task": (tools.writes(api, COUNTED) - written) / tasks,
        "pods a task": len(node.started) / tasks - 1,
        "CPU a task, ms": 1000 * (cpu_seconds(process) - cpu) / tasks,
        "peak memory, MB": megabytes(process),
    }


def throughput(api, rounds=3, runs=RUNS, start=operator):
    def one(namespace):
        with start("--namespace", namespace) as process:
            return burst(api, process, namespace, runs)

    yield f"{runs} runs at once", tools.medians([one(new_namespace(api, f"round-{n}")) for n in range(rounds)])


def resting(api, process, seconds):
    resources = (*COUNTED, "tasks", "pipelines", "configmaps", "secrets", "persistentvolumeclaims")
    written, cpu = tools.writes(api, resources), cpu_seconds(process)
    time.sleep(seconds)
    share = 100 * (cpu_seconds(process) - cpu) / seconds
    return {"idle CPU, % of a core": share, "idle writes besides the Lease": tools.writes(api, resources) - written}


def idle(api, seconds=60):
    with operator() as process:
        time.sleep(3)
        yield f"Idle for {seconds} s", resting(api, process, seconds) | {"memory, MB": megabytes(process, "VmRSS")}


def history(api, count=10_000):
    """Each stored run has one TaskRun and its pod."""
    with operator() as process:
        empty = megabytes(process, "VmRSS")
        yield (
            "With no finished runs",
            burst(api, process, new_namespace(api, "before")) | {"start-up, s": process.start_up},
        )
        namespace = new_namespace(api, "history")
        with Node(api, namespace):
            tools.create_all(api, namespace, [pipeline_run(f"old-{n}", chain(1)) for n in range(count)])

            def stored():
                return process.metric("baton_runs_total", kind="PipelineRun", outcome="succeeded") == count + RUNS

            until(stored, "the history", tools.PATIENCE, every=1)
    with operator() as process:
        grown = megabytes(process, "VmRSS") - empty
        figures = {"start-up, s": process.start_up, "memory a stored object, KB": 1024 * grown / (3 * count + 9 * RUNS)}
        time.sleep(2)
        figures |= resting(api, process, 35)
        yield f"With {count} finished runs", burst(api, process, new_namespace(api, "after")) | figures


def sizes(api, *counts):
    shapes = {"chain": chain, "fan": lambda count: [task(f"t{n}") for n in range(count)]}
    for shape, make in shapes.items():
        for count in counts or (100, 1000):
            namespace = new_namespace(api, f"{shape}-{count}")
            with operator("--namespace", namespace) as process, Node(api, namespace) as node:
                cpu = cpu_seconds(process)
                seconds = seconds_to_succeed(api, namespace, pipeline_run("run", make(count)))
                assert len(node.started) == count
                cost = 1000 * (cpu_seconds(process) - cpu) / count
                figures = {"seconds": seconds, "CPU a task, ms": cost, "peak memory, MB": megabytes(process)}
            yield f"A {shape} of {count} tasks", figures | bare_writes(api, namespace)


def bare_writes(api, namespace, times=20):
    """What the API server alone takes to store the run's status again, with one word changed, and then less of it."""

    def milliseconds(*left_out):
        run, spent = api.get("PipelineRun", namespace, "run"), []
        run["status"] = {field: value for field, value in run["status"].items() if field not in left_out}
        for number in range(times):
            run["metadata"].pop("managedFields", None)  # which leaves them as they are
            run["status"]["conditions"][0]["message"] = str(number)
            reply = api.request("PUT", path("PipelineRun", namespace, "run") + "/status", run)
            spent.append(1000 * reply.elapsed.total_seconds())
            run = reply.json()
        return statistics.median(spent)

    figures = {"a bare write of its status, ms": milliseconds()}
    api.patch("PipelineRun", namespace, "run", {"metadata": {"managedFields": [{}]}})
    return figures | {
        "with no managed fields, ms": milliseconds(),
        "nor pipelineSpec, ms": milliseconds("pipelineSpec"),
        "nor childReferences, ms": milliseconds("childReferences"),
        "nor Baton's own state, ms": milliseconds("annotations"),
    }


def fairness(api, count=2000):
    """One namespace submits a flood. Another submits a run each second until the flood's pods have all started."""
    noisy, quiet, waits = new_namespace(api, "noisy"), new_namespace(api, "quiet"), []
    with operator(), Node(api, noisy) as flood, Node(api, quiet) as node, ThreadPoolExecutor(1) as pool:
        submitted = pool.submit(tools.create_all, api, noisy, [pipeline_run(f"r{n}", chain(1)) for n in range(count)])
        while len(flood.started) < count and not (submitted.done() and submitted.result()):
            began, name = time.monotonic(), f"probe-{len(waits)}"
            api.create(quiet, pipeline_run(name, chain(1)))
            waits.append(node.when(f"{name}-t0-pod") - began)
            time.sleep(1)
    yield (
        f"Beside {count} runs of another namespace",
        {"runs tried": len(waits), "longest wait for a pod, s": max(waits)},
    )
