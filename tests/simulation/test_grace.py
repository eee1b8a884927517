"""finally-grace: after Cancelled or the pipeline's timeout, finally runs, and for no longer than it was given."""

import random

from tests.simulation import outcomes
from tests.simulation.node import KILL
from tests.simulation.scenarios import FOREVER, Guard, Scenario, Task
from tests.simulation.world import CALM, World, random_weather, seeds

SLACK = KILL + 2
"""For a write or two, and for the kubelet to stop a container and say so."""


def halted(seed):
    rng = random.Random(seed)
    grace, halt, calm = rng.choice([5, 20]), rng.choice([1, 3, 9]), rng.random() < 0.5
    scenario = Scenario.of(
        Task("a", seconds=rng.choice([2, FOREVER])),
        Task("y", final=True, seconds=FOREVER),
        Task("z", final=True, guard=Guard("tasks.a.status", "Failed")),
        options={"finally-grace": f"{grace}s"},
        timeouts=rng.choice([{}, {"pipeline": halt}]),
    )
    world = World(seed, CALM if calm else random_weather(rng), replicas=2)
    world.submit("run", scenario)
    if not scenario.timeouts:
        world.when(lambda item: item.get("status"), lambda _: world.ask("run", "Cancelled", rng.uniform(0, halt)))

    def finally_is_bounded(world):
        history, events = world.history, world.history.events["run"]
        assert history.reason("run") == ("PipelineRunTimeout" if scenario.timeouts else "Cancelled")
        assert "y" in history.listed("run", "childReferences") or not calm
        if calm:
            halted_at = events.get("Cancelled", events["started"] + halt)
            assert events["finally"] <= halted_at + SLACK
            (work,) = history.work("run", "y")
            assert -1 < work.end - max(halted_at, events["finally"]) - grace < SLACK
            assert events["ended"] < work.end + SLACK

    return world.play(*outcomes.ANY, finally_is_bounded)


def test_finally_runs_and_is_bounded():
    for seed in seeds(60):
        halted(seed)
