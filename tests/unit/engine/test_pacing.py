"""A plan that is cut into slices comes to what it would have in one go."""

import contextlib
import functools
import itertools
import json

import pytest
import yaml

from baton.api import pacing
from baton.api.base import parse
from baton.api.kinds import KINDS
from baton.api.pipeline import PipelineSpec
from baton.definitions import packing, specs
from baton.engine import loop
from baton.engine.plan import Settings
from baton.local.preview import DryRun, Scenario
from baton.pipelines.resolution import gather, snapshot
from tests.support import ROOT
from tests.support.runs import manifest, named, outcome, pipeline_run, step, task, task_spec


def played(monkeypatch, run, results):
    """Return the TaskRuns of a dry run whose plans are paced as the operator's are, and its pauses."""
    unpaced, pauses = loop.reconcile, []

    def paced(*given):
        steps, reply = unpaced(*given, pacing.Pace()), None
        while True:
            taken = steps.send(reply)
            pauses.extend([taken] if isinstance(taken, loop.Pause) else [])
            reply = yield taken

    monkeypatch.setattr(loop, "reconcile", paced)
    dry = DryRun(Scenario(results=results), Settings())
    placed = [run | {"metadata": run["metadata"] | {"namespace": "team"}}]
    assert outcome(dry.run(placed, 1_900_000_000).raw) == ("True", "Succeeded")
    return dry.store.items("TaskRun"), pauses


def test_many_json_paths_are_followed_in_slices(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE", 1000)
    text = json.dumps([{"n": n, "word": f"w{n}"} for n in range(200)])
    given = [named({"p": f"$(tasks.a.results.text[?(@.n == {n})].word)"}) for n in range(6)]
    tasks = [task(f"t{n}", spec={"params": [{"name": "p", "type": "array"}]}, params=p) for n, p in enumerate(given)]
    made, pauses = played(
        monkeypatch, pipeline_run("run", [task("a", results=["text"]), *tasks]), {("a", "text"): text}
    )
    assert [each["spec"]["params"][0]["value"] for each in made[1:]] == [[f"w{n}"] for n in range(6)]
    assert len(pauses) >= 5


def test_a_large_snapshot_waits_for_room():
    tasks = [manifest("Task", f"t{n}", task_spec(step(), description=str(n) * 800_000)) for n in range(3)]
    packed = packing.pack({"tasks": tasks})
    pace = pacing.Pace()
    with pytest.raises(pacing.MustPause) as pause, pace.new_slice():
        packing.unpack(packed)
    assert pause.value.room > 2_400_000
    with pace.new_slice():
        assert packing.unpack(packed) == {"tasks": tasks}


def test_each_part_is_done_once_even_if_it_raises():
    pace, done, slices = pacing.Pace(), [], 0

    def part(number):
        done.append(number)
        raise ValueError(number)

    while True:
        slices += 1
        try:
            with pace.new_slice():
                for number in range(6):
                    with pytest.raises(ValueError, match=str(number)):
                        pacing.in_turn(number, pacing.SLICE / 2, functools.partial(part, number))
            break
        except pacing.MustPause:
            continue
    assert (done, slices) == (list(range(6)), 3)


def test_the_params_of_many_tasks_are_filled_in_in_slices(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE", 1)
    made, pauses = played(monkeypatch, pipeline_run("run", [task(f"t{n}") for n in range(6)]), {})
    assert (len(made), len(pauses) >= 5) == (6, True)


def in_slices(job, *given):
    """Return a job's result, and how many slices it took."""
    pace = pacing.Pace()
    for slices in itertools.count(1):
        with contextlib.suppress(pacing.MustPause), pace.new_slice():
            return job(*given), slices


@pytest.mark.parametrize(
    "tasks",
    [[task(f"t{n}") for n in range(2000)], [task("a", step(env=named({f"E{n}": "x" for n in range(8000)})))]],
    ids=["many tasks", "one dense task"],
)
def test_a_large_spec_is_parsed_in_slices(monkeypatch, tasks):
    monkeypatch.setattr(pacing, "SLICE", 1)
    spec, slices = in_slices(specs.trusted, PipelineSpec, {"tasks": tasks})
    assert (spec.dump(), slices > 5) == ({"tasks": tasks}, True)


def test_a_replay_does_not_go_over_the_definitions_that_are_already_parsed(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE", 1)
    looked_at, names = [], [f"t{n}" for n in range(30)]
    monkeypatch.setattr(gather, "trusted", lambda *given: looked_at.append(1) or specs.trusted(*given))
    stored = {
        "options": {},
        "pipeline": "",
        "timeout": "1h",
        "library": {name: {"spec": task_spec(description=f"replayed {name}")} for name in names},
        "tasks": {name: {"task": name} for name in names},
        "spec": {"pipelineSpec": {"tasks": [{"name": name, "taskRef": {"name": name}} for name in names]}},
    }
    loaded, slices = in_slices(snapshot.load, packing.pack(stored))
    assert (list(loaded.tasks), slices >= 30, len(looked_at) <= 60) == (names, True, True)


def test_every_spec_of_the_cases_is_the_same_in_the_smallest_pieces(monkeypatch):
    monkeypatch.setattr(specs, "PIECE", 0)
    files = (ROOT / "tests/conformance").rglob("*.yaml")
    documents = [each for file in files for each in yaml.load_all(file.read_text(), yaml.CSafeLoader) if each]
    sound = [
        (model, each["spec"], whole)
        for each in documents
        if each.get("kind") in KINDS and (whole := parse(model := KINDS[each["kind"]].spec, each["spec"])[0])
    ]
    assert len(sound) > 100
    for model, raw, whole in sound:
        assert in_slices(specs.trusted, model, raw)[0] == whole


def test_a_snapshot_of_many_small_values_counts_as_large():
    packed = packing.pack({"values": [1] * 100_000})
    with pytest.raises(pacing.MustPause) as pause, pacing.Pace().new_slice():
        packing.unpack(packed)
    assert pause.value.room > pacing.SMALL_ROOM


@pytest.mark.parametrize(("tasks", "rooms"), [(3, 0), (30, 1)])
def test_children_with_large_specs_wait_for_room_before_they_are_all_worked_out(monkeypatch, tasks, rooms):
    given = {"spec": {"params": [{"name": "p"}]}, "params": named({"p": "$(params.text)"})}
    params = {"params": [{"name": "text", "default": "x" * 100_000}]}
    run = pipeline_run("run", [task(f"t{n}", **given) for n in range(tasks)], spec=params)
    made, pauses = played(monkeypatch, run, {})
    asked = [pause.room for pause in pauses if pause.room]
    assert (len(made), len(asked)) == (tasks, rooms)
    assert all(room < pacing.SMALL_ROOM + 300_000 for room in asked)
