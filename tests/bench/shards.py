"""What each replica pays when several share the work, on a cluster with no node."""

import contextlib
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from baton.controllers import housekeeping
from baton.leadership.lease import shard_of
from tests.bench.load import TASKS_A_RUN, typical
from tests.bench.tools import PATIENCE, Node, cpu_seconds, medians, new_namespace, operator
from tests.support.wait import until

NAMESPACES = [f"team-{n}" for n in range(32)]


class Cost(NamedTuple):
    milliseconds: float
    """Of one replica's CPU, for each task of them all."""
    namespaces: int
    """How many it led."""


def shards_led(replica):
    return [shard["shard"] for shard in replica.status()["shards"] if shard["state"] == "ALIVE"]


@contextlib.contextmanager
def replicas_of(count, shard_count):
    with contextlib.ExitStack() as stack:
        replicas = [stack.enter_context(operator("--shards", shard_count, leading=False)) for _ in range(count)]
        even = sorted(len(range(number, shard_count, count)) for number in range(count))
        until(lambda: sorted(len(shards_led(each)) for each in replicas) == even, "an even spread")
        yield replicas


def pass_through(api, replicas, runs):
    prefix = f"run-{time.time_ns():x}"
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: api.create(NAMESPACES[n % len(NAMESPACES)], typical(f"{prefix}-{n}")), range(runs)))

    def ended():
        return sum(each.metric("baton_runs_total", kind="PipelineRun", outcome="succeeded") for each in replicas)

    until(lambda: ended() == runs, "the runs", PATIENCE, every=2)


def costs(api, runs, count, shard_count):
    """The busiest first."""
    sizes = Counter(shard_of(namespace, shard_count) for namespace in NAMESPACES)
    with replicas_of(count, shard_count) as replicas:
        before = list(map(cpu_seconds, replicas))
        pass_through(api, replicas, runs)
        time.sleep(housekeeping.EVERY)  # by when each has taken in the events that it put aside
        used = [cpu_seconds(replica) - earlier for replica, earlier in zip(replicas, before, strict=True)]
        led = [sum(sizes[shard] for shard in shards_led(replica)) for replica in replicas]
    return sorted(map(Cost, (1000 * seconds / runs / TASKS_A_RUN for seconds in used), led), reverse=True)


def shards(api, rounds=3, runs=256, shards_a_replica=1):
    def one_round():
        (alone,) = costs(api, runs, 1, 1)
        _, standby = costs(api, runs, 2, 1)
        figures = {"one alone, ms a task": alone.milliseconds}
        figures["a standby, to one alone"] = standby.milliseconds / alone.milliseconds
        for count in 2, 4:
            busiest = costs(api, runs, count, count * shards_a_replica)[0]
            figures[f"the busiest of {count}, to one alone"] = busiest.milliseconds / alone.milliseconds
            figures[f"the busiest of {count}, its namespaces"] = busiest.namespaces
        return figures

    for namespace in NAMESPACES:
        new_namespace(api, namespace)
    measured = []
    with Node(api, None):
        for number in range(1, rounds + 1):
            measured.append(one_round())
            yield f"Round {number}", measured[-1]
    yield f"{runs} runs in {len(NAMESPACES)} namespaces", medians(measured)
