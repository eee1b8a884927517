"""Whose turn it is at a lock, under a width and in a namespace. tests/simulation has the races."""

import json

import jsonschema
import pytest
from click.testing import CliRunner

from baton.api.kinds import run_view
from baton.cli.main import main
from baton.engine.plan import Settings
from baton.engine.priority import classes_above
from baton.engine.questions import ListPriorityClasses, PriorityClass
from baton.engine.refusals import Refusal
from baton.engine.tickets import PLACE_PREFIX, LineKind, Need, stored_tickets
from baton.pipelines.scheduling.admission import Admission
from baton.views import story
from baton.views.turns import Lines
from tests.support.runs import manifest, named, outcome, pipeline_run, task, task_spec
from tests.unit.pipelines import driver

HOUR = 3600
CLASSES = [PriorityClass("low", -5), PriorityClass("high", 1000), PriorityClass("higher", 1001)]
APPROVAL = {"name": "ask", "taskRef": {"apiVersion": "baton.dev/v1", "kind": "Approval"}}
CUSTOM = {"name": "a", "taskRef": {"apiVersion": "example.dev/v1", "kind": "Work"}}
GROUP = "baton.dev/concurrency-group"


class World(driver.World):
    may_list = True

    def answer(self, question, now):
        if not isinstance(question, ListPriorityClasses):
            return super().answer(question, now)
        if not self.may_list:
            raise Refusal("forbidden")
        return CLASSES

    @property
    def runs(self):
        return [run_view(each) for each in self.store.by_uid.values() if each["kind"].endswith("Run")]


def options(others=(), **by_task):
    return {"annotations": {"baton.dev/tasks": json.dumps(by_task), **dict(others)}}


def locking(name, *locks, tasks=None, priority=None, **fields):
    template = {"taskRunTemplate": {"podTemplate": {"priorityClassName": priority}}} if priority else {}
    metadata = options(a={"locks": list(locks)})
    return pipeline_run(name, tasks or [task("a")], metadata=metadata, **template, **fields)


def fanned(name, *values, **fields):
    return task(name, spec={"params": [{"name": "n"}]}, matrix={"params": named({"n": list(values)})}, **fields)


def inside(name, *tasks, **fields):
    return {"name": name, "pipelineSpec": {"tasks": list(tasks)}, **fields}


def with_own(locks, name="a", **spec):
    return task(name, spec={"metadata": {"annotations": {"baton.dev/task": json.dumps({"locks": locks})}}, **spec})


def order_of(runs):
    """Finish the runs, which must be at work one at a time, and return their names in that order."""
    order = []
    while busy := [run for run in runs if run.running]:
        (run,) = busy
        order.append(run.finish().name)
    return order


def test_a_matrix_keeps_to_its_width_and_a_failure_stops_none_of_it():
    run = World().start(pipeline_run("run", [fanned("a", *"pqrs")], metadata=options(a={"maxParallel": 2})))
    assert run.running == ["a-0", "a-1"]
    assert run.message.endswith("waiting: for room under maxParallel (limit 2)")
    assert run.end("a-1", "Failed").running == ["a-0", "a-2"]
    (row,) = story.of_run(run_view(run.item), run.world.runs).rows
    assert row.why.endswith("0 of 4 succeeded; 1 waiting for room under maxParallel (limit 2)")
    assert (run.finish().reason, run.params("a-3")) == ("Failed", {"n": "s"})


@pytest.mark.parametrize("request_", ["Cancelled", "CancelledRunFinally"])
def test_what_is_held_back_never_starts_in_a_cancelled_run(request_):
    run = World().start(pipeline_run("run", [fanned("a", *"pqr")], metadata=options(a={"maxParallel": 1})))
    assert (run.ask(request_).finish().reason, run.started) == ("Cancelled", ["a-0"])


def test_a_runs_width_covers_matrices_and_finally_but_not_approvals():
    tasks, last = [fanned("a", *"pq"), task("b"), APPROVAL], [task("y"), task("z"), task("zz")]
    run = World().start(pipeline_run("run", tasks, last, metadata={"annotations": {"baton.dev/max-parallel": "2"}}))
    assert sorted(run.started) == ["a-0", "a-1", "ask"]
    assert run.end("a-0").end("a-1").end("b").answer("ask").started[-2:] == ["y", "z"]
    assert run.end("y").started[-1] == "zz"


@pytest.mark.parametrize("limit", [1, 2])
def test_tasks_take_a_lock_in_the_order_of_their_runs(limit):
    world = World()
    runs = [world.start(locking(name, {"name": "prod", "limit": limit})) for name in "dcba"]
    for index, run in enumerate(runs):
        assert [each for each in runs if each.running] == runs[index : index + limit]
        run.finish()
    assert not [key for run in runs for key in run.item["metadata"]["labels"] if key.startswith("baton.dev/turn")]


@pytest.mark.parametrize("child", [CUSTOM, APPROVAL | {"name": "a"}, inside("a", task("b"))], ids=str)
def test_every_kind_of_child_waits_for_its_lock(child):
    world = World()
    holder, run = world.start(locking("holder", "prod")), world.start(locking("run", "prod", tasks=[child]))
    assert run.child("a") is None
    holder.finish()
    assert run.child("a")
    assert world.start(locking("later", "prod")).started == []


def test_a_task_that_needs_two_locks_holds_neither_and_is_not_starved():
    world = World()
    x, y, both = world.start(locking("x", "x")), world.start(locking("y", "y")), world.start(locking("both", "x", "y"))
    later = world.start(locking("later", "x"))
    x.finish()
    assert (both.started, later.started) == ([], [])
    y.finish()
    assert order_of([both, later]) == ["both", "later"]


def test_each_combination_takes_the_lock_that_its_params_name():
    run = World().start(locking("run", "to-$(params.n)", tasks=[fanned("a", "eu", "eu", "us")]))
    assert run.running == ["a-0", "a-2"]
    assert run.end("a-0").running == ["a-2", "a-1"]


def test_the_locks_of_a_matrix_are_checked_together_and_not_in_a_round_each(monkeypatch):
    admit, rounds = Admission.admit, []
    monkeypatch.setattr(Admission, "admit", lambda *given: rounds.append(1) or admit(*given))
    run = World().start(locking("run", "to-$(params.n)", tasks=[fanned("a", *map(str, range(40)))]))
    assert (len(run.running), len(rounds) < 20) == (40, True)


def test_no_more_combinations_claim_their_locks_than_the_width_lets_start():
    world, most = World(), []
    world.store.watchers.append(lambda item: most.append(len(stored_tickets(run_view(item), LineKind.LOCK))))
    metadata = options(a={"locks": ["to-$(params.n)"], "maxParallel": 3})
    run = world.start(pipeline_run("run", [fanned("a", *map(str, range(12)))], metadata=metadata)).finish()
    assert (outcome(run.item), max(most)) == (("True", "Succeeded"), 3)


@pytest.mark.parametrize(("has_parent", "running"), [(True, ["a"]), (False, [])], ids=["given up", "parent deleted"])
def test_a_child_that_was_made_for_a_lock_and_never_recorded_holds_it_only_if_it_may_yet_run(has_parent, running):
    world = World()
    parent = run_view(world.start(pipeline_run("old", [task("a"), task("b", runAfter=["a"])])).item)
    owner = parent.as_owner() | ({} if has_parent else {"uid": "deleted"})
    labels = {PLACE_PREFIX + Need.for_lock("db", 1).line: "holder.1", "tekton.dev/pipelineTask": "b"}
    world.add(manifest("TaskRun", "old-b", {"timeout": "1h"}, labels=labels, ownerReferences=[owner]))
    assert world.start(locking("new", "db")).running == running


def test_a_name_may_use_a_result_or_the_tasks_own_params():
    world = World()
    own = with_own(["to-$(params.env)"], params=[{"name": "env"}]) | {"params": named({"env": "live"})}
    holder = world.start(pipeline_run("holder", [own], spec={"params": [{"name": "env", "default": "other"}]}))
    tasks = [task("pick", results=["env"]), task("a", runAfter=["pick"])]
    run = world.start(locking("run", "to-$(tasks.pick.results.env)", tasks=tasks)).end("pick", env="live\n")
    assert (
        'the lock "to-live" (limit 1), next in line; it is held by task "a" of the PipelineRun "holder"' in run.message
    )
    holder.finish()
    assert run.running == ["a"]


def test_a_name_that_lacks_its_value_fails_the_run():
    tasks = [task("pick", results=["env"]), task("a", runAfter=["pick"])]
    run = World().start(locking("run", "$(tasks.pick.results.env)", tasks=tasks)).end("pick")
    assert (run.reason, run.started) == ("PipelineValidationFailed", ["pick"])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"locks": ["$(params.nope)"]}, 'the lock "$(params.nope)" of "a"'),
        ({"locks": ["$(tasks.b.results.r)"]}, "add that to runAfter"),
        ({"locks": ["to-$(param.env)"]}, '$(param.env) is not a reference; did you mean "params"?'),
        ({"locks": ["to-$(params.env"]}, "$(params.env is not a reference"),
        ({"locks": ["$(context.pipeline.name)-$(env)"]}, "$(env) is not a reference"),
        ({"locks": ["$(tasks.a.results.r)"]}, 'task "a" declares no results'),
        ({"locks": ["$(tasks.b.status)"]}, "only a finally task can use the status"),
        ({"locks": "prod"}, "locks"),
        ({"locks": [""]}, "name"),
        ({"locks": [{"name": "x", "limit": 0}]}, "limit"),
        ({"locks": [{"name": "x", "limt": 2}]}, "limt"),
        ({"locks": list("abcdefghi")}, "8"),
        ({"maxParallel": 2}, "which is for a task with a matrix"),
        ({"maxParallel": 0}, "maxParallel"),
    ],
)
def test_faults(given, words):
    run = World().start(pipeline_run("run", [task("a"), task("b", results=["r"])], metadata=options(a=given)))
    assert (run.reason, run.started) == ("PipelineValidationFailed", []), run.message
    assert words in run.message


def test_a_task_cannot_name_a_lock_after_another_tasks_result():
    world = World(manifest("Task", "t", task_spec(), annotations={"baton.dev/task": "locks: [$(tasks.b.results.r)]"}))
    tasks = [task("b", results=["r"]), {"name": "a", "taskRef": {"name": "t"}, "runAfter": ["b"]}]
    assert "pass it as a param" in world.start(pipeline_run("run", tasks)).message


def test_a_task_run_with_no_pipeline_refuses_locks():
    world = World(manifest("Task", "t", task_spec(), annotations={"baton.dev/task": "locks: [prod]"}))
    (fault,) = world.faults(manifest("TaskRun", "alone", {"taskRef": {"name": "t"}}))
    assert "only a pipeline's task can take" in fault.message


def test_a_moving_line_rewrites_only_its_front_and_explain_knows_the_rest():
    world = World()
    runs = [world.start(locking(f"run{n}", "prod")) for n in range(6)]
    before = runs[5].item
    assert 'joined the line as number 5, when it was held by task "a" of the PipelineRun "run0"' in runs[5].message
    runs[0].finish(), runs[1].finish()
    assert runs[5].item == before
    (row,) = story.of_run(run_view(before), [], world.runs).rows
    assert row.why == 'for the lock "prod" (limit 1), number 3 in line, held by run2/a'
    assert [str(each.waiter) for each in Lines(world.runs).every_turn()] == ["run3/a", "run4/a", "run5/a"]


def test_priority_goes_first_until_a_run_has_waited_long():
    world = World()
    runs = [world.start(locking(name, "prod", timeouts={"pipeline": "0"})) for name in ("holder", "old")]
    world.settle(7 * HOUR)
    runs += [world.start(locking(name, "prod", priority=name or None)) for name in ("low", "high", "higher")]
    runs.append(world.start(locking("plain", "prod")))
    assert order_of(runs) == ["holder", "higher", "old", "high", "plain", "low"]


def test_priority_orders_a_group():
    world, urgent = World(), {"taskRunTemplate": {"podTemplate": {"priorityClassName": "high"}}}
    members = [("first", {}), ("second", {}), ("fix", urgent)]
    runs = [world.start(pipeline_run(n, [task("a")], metadata={"annotations": {GROUP: "g"}}, **f)) for n, f in members]
    assert order_of(runs) == ["first", "fix", "second"]


@pytest.mark.parametrize(
    ("name", "usual", "steps"), [("high", "", 1), ("low", "", -1), ("low", "higher", -2), ("?", "", 0)]
)
def test_classes_count_from_the_usual_one(name, usual, steps):
    assert classes_above(CLASSES, name, usual) == steps


def test_a_priority_that_cannot_be_read_is_said_not_to_count():
    world = World()
    world.may_list = False
    world.start(locking("holder", "prod"))
    assert 'its priority "high" does not count' in world.start(locking("fix", "prod", priority="high")).message


@pytest.mark.parametrize("how", ["lock", "child's lock", "child's group"])
def test_waiting_does_not_count_against_the_default_timeout(how):
    world = World(manifest("Pipeline", "p", {"tasks": [task("a")]}, annotations={GROUP: "g"}))
    metadata = options({GROUP: "g"}, a={"locks": ["prod"]})
    holder = world.start(pipeline_run("holder", [task("a")], metadata=metadata, timeouts={"pipeline": "0"}))
    waiter = {
        "lock": with_own(["prod"]),
        "child's lock": inside("a", with_own(["prod"]), timeout="2h"),
        "child's group": {"name": "a", "pipelineRef": {"name": "p"}},
    }
    run = world.start(pipeline_run("run", [waiter[how]]))
    world.settle(3 * HOUR)
    holder.finish()
    world.settle(HOUR - 1)
    assert (run.reason, run.cancelled, run.running) == ("Running", [], ["a"])
    world.settle(2)
    assert run.cancelled == ["a"]


def test_the_timeout_that_an_author_set_goes_on_counting():
    world = World()
    world.start(locking("holder", "prod"))
    run = world.start(locking("run", "prod", timeouts={"pipeline": "1m"}))
    world.settle(61)
    assert (run.reason, run.started) == ("PipelineRunTimeout", [])


def test_a_namespace_has_its_limit_and_a_child_uses_its_parents_place():
    world = World(settings=Settings(max_runs=5, max_runs_by_namespace={driver.NAMESPACE: 1}))
    first = world.start(pipeline_run("first", [inside("in", task("a"))]))
    second = world.start(pipeline_run("second", [task("a")]))
    assert (first.inner("in").running, second.reason, "startTime" in second.status) == (
        ["a"],
        "PipelineRunQueued",
        False,
    )
    first.inner("in").finish()
    assert second.running == ["a"]


@pytest.mark.parametrize("depth", [0, 2])
def test_a_run_that_only_waits_for_an_approval_gives_its_place_up_and_gets_the_next(depth):
    world, tasks = World(settings=Settings(max_runs=1)), [task("a"), APPROVAL | {"runAfter": ["a"]}]
    tasks.append(task("b", runAfter=["ask"]))
    for _ in range(depth):
        tasks = [inside("in", *tasks)]
    gated = outer = world.start(pipeline_run("gated", tasks))
    for _ in range(depth):
        gated = gated.inner("in")
    second, third = (world.start(pipeline_run(name, [task("a")])) for name in ("second", "third"))
    gated.end("a")
    assert second.running == ["a"]
    assert gated.answer("ask").started == ["a", "ask"]
    second.finish()
    assert (gated.started[-1], third.started) == ("b", [])
    gated.end("b")
    assert (outer.reason, third.running) == ("Succeeded", ["a"])


def test_a_retry_of_a_child_pipeline_waits_for_a_place():
    world = World(settings=Settings(max_runs=1))
    gated = world.start(pipeline_run("gated", [inside("in", APPROVAL, retries=1)]))
    other = world.start(pipeline_run("other", [task("a")]))
    gated.inner("in").answer("ask", "rejected")
    assert (other.running, gated.started) == (["a"], ["in"])
    other.finish()
    assert gated.started == ["in", "in-retry1"]


def test_a_place_is_not_held_by_what_waits_for_a_run_that_has_none():
    world = World(settings=Settings(max_runs=1))
    gated = world.start(locking("gated", "prod", tasks=[inside("a", APPROVAL, task("b", runAfter=["ask"]))]))
    other = world.start(locking("other", "prod"))
    gated.inner("a").answer("ask").end("b")
    assert (gated.reason, other.finish().reason) == ("Succeeded", "Succeeded")


def test_the_youngest_of_a_circle_fails_and_names_it():
    world = World(*(manifest("Pipeline", g, {"tasks": [task("a")]}, annotations={GROUP: g}) for g in "xy"))

    def parent(name, own, other):
        tasks = [task("a"), {"name": "in", "pipelineRef": {"name": other}, "runAfter": ["a"]}]
        return world.start(pipeline_run(name, tasks, metadata={"annotations": {GROUP: own}}))

    old, young = parent("old", "x", "y"), parent("young", "y", "x")
    behind = world.start(pipeline_run("behind", [task("a")], metadata={"annotations": {GROUP: "x"}}))
    young.end("a"), old.end("a")
    world.settle(6)
    assert (young.reason, young.inner("in").reason) == ("Failed", "CircularWait")
    assert young.inner("in").message.endswith(
        'the PipelineRun "young-in" waits for the concurrency group "x", which the PipelineRun "old" holds; '
        'the PipelineRun "old-in" waits for the concurrency group "y", which the PipelineRun "young" holds'
    )
    old.inner("in").finish()
    assert (old.reason, behind.running) == ("Succeeded", ["a"])


@pytest.mark.parametrize(("limit", "reason"), [(1, "CircularWait"), (2, "Running")])
def test_a_task_inside_the_holder_of_its_own_lock(limit, reason):
    world, lock = World(), {"name": "prod", "limit": limit}
    run = world.start(locking("run", lock, tasks=[inside("a", with_own([lock]))]))
    world.settle(6)
    assert run.inner("a").reason == reason


def test_what_is_inside_a_lock_goes_before_what_waits_for_that_lock():
    world = World()
    outer = world.start(locking("outer", "x", tasks=[inside("a", task("b"), with_own(["y"]) | {"runAfter": ["b"]})]))
    both = world.start(locking("both", "x", "y", priority="high"))
    assert outer.inner("a").end("b").end("a").reason == "Succeeded"
    assert both.running == ["a"]


def test_the_schema_for_editors_takes_both_forms_of_a_lock():
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    of_options = {"$ref": "#/definitions/TaskOptions", "definitions": schema["definitions"]}
    jsonschema.Draft7Validator(of_options).validate({"locks": ["x", {"name": "y", "limit": 2}]})
