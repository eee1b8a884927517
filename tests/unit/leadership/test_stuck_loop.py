"""A replica whose main loop is stuck gives up its Lease, and the run that has it stuck is failed."""

import asyncio
import gc
import itertools
import threading
import time

import pytest

from baton.api import limits, pacing
from baton.api.resources import Resource
from baton.controllers.reconciling import stopwatch
from baton.controllers.reconciling.reconciler import Reconciler
from baton.controllers.reconciling.stopwatch import Stopwatch, culprit_name
from baton.leadership import candidate
from baton.leadership.candidate import Candidate
from baton.leadership.election import Election, Timings
from baton.leadership.lease import Lease
from baton.pipelines.plans import PLANS
from tests.simulation.scenarios import Scenario, Task
from tests.simulation.world import World
from tests.support.runs import condition, outcome
from tests.support.stored import stored


class OneLease:
    """A client of an API server that holds only a Lease."""

    def __init__(self):
        self.lease, self.released = None, threading.Event()

    async def get(self, *_):
        return self.lease

    async def replace(self, lease):
        self.lease = lease
        if not Lease(lease).holder:
            self.released.set()
        return lease

    create = replace

    async def close(self):
        pass


def test_a_stuck_loop_releases_the_lease_with_the_culprit_on_it_and_stands_again_when_free(monkeypatch):
    client, election = OneLease(), Election("system", "baton", "me", Timings(60, 40, 0.02))
    monkeypatch.setattr(candidate, "Client", lambda *_, **__: client)
    monkeypatch.setattr(candidate, "PING_EVERY", 0.01)
    monkeypatch.setattr(candidate, "STUCK", 1)

    async def main():
        replica = Candidate([election], None, print, lambda: "uid/1")
        running, (terms,) = asyncio.create_task(replica.run()), replica.terms
        try:
            replica.stand()
            assert await terms.get()
            assert client.released.wait(60)  # which blocks this loop
            assert not election.leading()
            assert await terms.get() is None
            assert (await terms.get()).stopped_by == "uid/1"
        finally:
            running.cancel()
            await asyncio.wait([running])

    asyncio.run(main())


class Tolerant(World):
    """The operator is expected to log the fault."""

    def emit(self, record):
        pass


def played(names):
    """Return the runs with these names, once a replica has done all that it will."""
    world = Tolerant(0)
    for name in names:
        world.submit(name, Scenario.of(Task("a")))
    with world.clock.installed(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "process_time", time.thread_time)
        world.later(100, world.clock.stop)
        world.clock.run_forever()
        world.replicas[0].stop()
        world.clock.run_until_complete(world.replicas[0].stopped())
    return [world.store.get("PipelineRun", name) for name in names]


def with_stopwatch(monkeypatch, **fields):
    monkeypatch.setattr("tests.simulation.replica.Reconciler", lambda *given: Reconciler(*given, **fields))


def test_a_plan_that_does_not_end_is_interrupted_once_and_fails_only_its_run(monkeypatch):
    real, watch, blamed = PLANS["PipelineRun"], Stopwatch(), []

    def plan(observed, now):
        if observed.run.name == "endless" and not observed.run.has_ended:
            with monkeypatch.context() as patch:
                patch.setattr(limits, "PLAN_CPU", 0.2)
                try:
                    while True:
                        pass
                finally:
                    blamed.append(watch.culprit() == culprit_name(observed.run))
        return real(observed, now)

    monkeypatch.setitem(PLANS, "PipelineRun", plan)
    monkeypatch.setattr(stopwatch, "TICK", 0.05)
    with_stopwatch(monkeypatch, stopwatch=watch)
    with watch.interrupting():
        endless, other = played(["endless", "other"])
    assert (outcome(endless), outcome(other)) == (("False", "InternalError"), ("True", "Succeeded"))
    assert "more than the limit of 10 seconds of CPU" in condition(endless)["message"]
    assert (blamed, watch.culprit()) == ([True], "")


def test_the_run_that_stopped_the_last_leader_is_failed_without_a_plan(monkeypatch):
    real, planned = PLANS["PipelineRun"], set()

    def plan(observed, now):
        planned.update([] if observed.run.has_ended else [observed.run.name])
        return real(observed, now)

    monkeypatch.setitem(PLANS, "PipelineRun", plan)
    monkeypatch.setattr("baton.controllers.reconciling.reconciler.culprit_name", lambda item: item.name)
    with_stopwatch(monkeypatch, culprits={"culprit": "it stopped a leader"})
    culprit, other = played(["culprit", "other"])
    assert (outcome(culprit), outcome(other)) == (("False", "InternalError"), ("True", "Succeeded"))
    assert "it stopped a leader" in condition(culprit)["message"]
    assert planned == {"other"}


def test_the_slices_of_one_decision_count_together(monkeypatch):
    real, watch, planned = PLANS["PipelineRun"], Stopwatch(), []

    def plan(observed, now):
        planned.append(observed.run.name)
        if observed.run.name == "sliced" and not observed.run.has_ended:
            with monkeypatch.context() as patch:
                patch.setattr(limits, "PLAN_CPU", 0.3)
                for part in itertools.count():
                    pacing.in_turn(part, pacing.SLICE, lambda: [None for _ in range(200_000)] and None)
        return real(observed, now)

    monkeypatch.setitem(PLANS, "PipelineRun", plan)
    monkeypatch.setattr(stopwatch, "TICK", 0.05)
    with_stopwatch(monkeypatch, stopwatch=watch)
    with watch.interrupting():
        sliced, other = played(["sliced", "other"])
    assert (outcome(sliced), outcome(other)) == (("False", "InternalError"), ("True", "Succeeded"))
    assert "seconds of CPU" in condition(sliced)["message"]
    assert planned.count("sliced") > 2


def test_a_plan_is_not_charged_for_a_full_pass_of_the_garbage_collector(monkeypatch):
    watch, charged, cpu = Stopwatch(), [], [0]
    monkeypatch.setattr(time, "process_time", lambda: cpu[0])

    class Garbage:
        def __del__(self):
            cpu[0] += 2

    def plan():
        cycle = Garbage()
        cycle.itself = cycle
        gc.collect()  # which makes it one of the oldest objects
        del cycle
        gc.collect()
        cpu[0] += 1

    with watch.interrupting():
        watch.run(Resource(stored("PipelineRun", "run")), plan, lambda _, seconds: charged.append(seconds))
    assert (cpu, charged) == ([3], [1])
