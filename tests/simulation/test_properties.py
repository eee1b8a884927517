"""Random pipelines under one replica and no faults. Only the order of events varies."""

import dataclasses
import random

from baton.api import folding
from baton.api.objects import SNAPSHOT
from baton.definitions.packing import unpack
from tests.simulation import oracle, outcomes
from tests.simulation.scenarios import FOREVER, random_scenario, random_timeouts
from tests.simulation.world import World, seeds


def undisturbed(seed):
    world = World(seed)
    world.submit("run", random_scenario(random.Random(seed), 6, 2))
    return world.play(*outcomes.UNDISTURBED)


def interrupted(seed):
    rng, world = random.Random(seed), World(seed)
    scenario = random_scenario(rng, 4, 2)
    if rng.random() < 0.5:
        scenario.timeouts = random_timeouts(rng)
    if rng.random() < 0.3:
        scenario.options["finally-grace"] = f"{rng.randint(1, 10)}s"
    if rng.random() < 0.3:
        slow = rng.choice(list(scenario.tasks.values()))
        scenario.tasks[slow.name] = dataclasses.replace(slow, seconds=FOREVER, timeout=rng.randint(1, 10))
    world.submit("run", scenario)
    for _ in range(rng.choice([0, 1, 1, 2])):
        world.ask("run", rng.choice(outcomes.REQUESTS), at=rng.uniform(0, rng.choice([0.3, 5, 20])))
    return world.play(*outcomes.ANY)


def test_a_run_ends_as_the_oracle_says():
    reasons, kinds = set(), set()
    for seed in seeds(300):
        history = undisturbed(seed).history
        reasons.add(history.reason("run"))
        kinds.update(history.kinds("run").values())
    assert reasons == {"Succeeded", "Completed", "Failed", "PipelineValidationFailed"}
    assert kinds == {*oracle.RAN, oracle.WHEN, oracle.PARENTS, oracle.MISSING, oracle.EMPTY, oracle.STOPPING}


def test_stop_requests_and_timeouts_at_any_moment():
    reasons = {interrupted(seed).history.reason("run") for seed in seeds(400)}
    assert reasons >= {"Succeeded", "Completed", "Failed", "Cancelled", "PipelineRunTimeout"}


def test_runs_that_the_cache_folds_are_stored_as_if_it_did_not(monkeypatch):
    def readable(status):
        notes = status.get("annotations", {})
        return status | {"annotations": notes | {SNAPSHOT: unpack(notes[SNAPSHOT])}} if SNAPSHOT in notes else status

    def stored(seed):
        items = interrupted(seed).store.live.values()
        return {item["metadata"]["name"]: readable(item.get("status", {})) for item in items}

    whole = [stored(seed) for seed in seeds(15)]
    monkeypatch.setattr(folding, "is_dense", lambda text: True)
    assert [stored(seed) for seed in seeds(15)] == whole
    assert any("pipelineSpec" in each["run"] for each in whole)
