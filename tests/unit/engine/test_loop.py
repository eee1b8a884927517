"""The loop, and the parts of `engine` that bound what a run can cost."""

import base64
import contextlib
import itertools
import weakref
import zlib

import pytest

from baton.api import limits, memo
from baton.api.faults import Failure
from baton.api.kinds import run_view
from baton.definitions import packing
from baton.engine import loop
from baton.engine.changes import patched
from baton.engine.loop import Act, Done, NoProgress, Write
from baton.engine.plan import Observed, Plan, at_once
from baton.engine.questions import Get
from baton.engine.refusals import Code, Refusal
from baton.kube.errors import ApiError


def drive(planner):
    """The steps of one reconcile, over a run whose every write succeeds."""
    run, taken, reply = {"kind": "TaskRun", "metadata": {}}, [], None
    steps = loop.reconcile(planner, lambda answers: Observed(run_view(run), answers), lambda: 100)
    while not taken or not isinstance(taken[-1], Done):
        taken.append(step := steps.send(reply))
        reply = dict.fromkeys(step.actions) if isinstance(step, Act) else {}
        if isinstance(step, Write):
            run = run | {"status": step.status}
    return taken


def question(number):
    return Get("Task", "team", f"task-{number}")


def test_a_plan_that_asks_in_turn_gets_to_its_end():
    def planner(observed, now):
        return Plan({"answers": len([observed.ask(question(n)) for n in range(200)])}, wake=now + 5)

    *acts, write, done = drive(planner)
    assert (len(acts), write.status, done) == (200, {"answers": 200}, Done(105))


def test_jobs_ask_together_however_they_are_nested():
    def planner(observed, now):
        at_once(lambda ten: at_once(lambda n: observed.ask(question(ten + n)), range(10)), range(0, 200, 10))
        return Plan()

    act, _ = drive(planner)
    assert len(act.actions) == 200


def test_a_plan_that_asks_for_ever_is_given_up_on():
    numbers = itertools.count()
    with pytest.raises(NoProgress, match="asked for Get"):
        drive(lambda observed, now: observed.ask(question(next(numbers))))


def test_a_run_that_keeps_changing_makes_way_and_comes_back_at_once():
    numbers = itertools.count()
    *writes, done = drive(lambda observed, now: Plan({"number": next(numbers)}))
    assert (len(writes), done) == (loop.WRITES, Done(100))


def test_a_snapshot_is_neither_packed_nor_unpacked_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT", 1000)
    fits = {"a": "x" * 992}
    assert packing.unpack(packing.pack(fits)) == fits
    with pytest.raises(Failure, match="have 1001 bytes; the limit is 1000"):
        packing.pack({"a": "x" * 993})
    with pytest.raises(Failure, match="more than the limit of 1000 bytes"):
        packing.unpack(base64.b64encode(zlib.compress(b" " * 10**7)).decode())


@pytest.mark.parametrize(("size", "kept"), [(100, True), (100_000, False)])
def test_what_is_remembered_is_bounded_by_size(size, kept):
    calls = []
    parse = memo.remembered(len)(calls.append)
    texts = [f"{number:0{size}}" for number in range(100)]
    for text in (*texts, texts[0]):
        parse(text)
    assert len(calls) == (100 if kept else 101)


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (403, 'pods "a" is forbidden: exceeded quota: small', Code.QUOTA),
        (403, 'pods "quota" is forbidden: violates PodSecurity', Code.DENIED),
        (403, "unable to create new content in namespace a because it is being terminated", Code.UNAVAILABLE),
        (500, 'failed calling webhook "quota.example.com"', Code.UNAVAILABLE),
        (500, "etcdserver: request is too large", Code.TOO_LARGE),
        (413, "", Code.TOO_LARGE),
        (422, "exceeded quota is not a valid name", Code.DENIED),
        (429, "", Code.UNAVAILABLE),
    ],
)
def test_the_code_of_an_error(status, message, code):
    assert ApiError(status, "", message).refusal.code is code


@pytest.mark.parametrize(
    ("kind", "old", "patch", "new"),
    [
        ("TaskRun", {"a": 1, "b": {"c": 2}}, {"a": None, "b": {"d": 3}}, {"b": {"c": 2, "d": 3}}),
        ("TaskRun", {"ownerReferences": [{"uid": "a"}]}, {"ownerReferences": []}, {"ownerReferences": []}),
        (
            "Pod",
            {"schedulingGates": [{"name": "a"}, {"name": "b"}]},
            {"schedulingGates": [{"name": "a", "$patch": "delete"}]},
            {"schedulingGates": [{"name": "b"}]},
        ),
    ],
)
def test_patches(kind, old, patch, new):
    assert patched({"kind": kind, "spec": old}, {"spec": patch})["spec"] == new


@pytest.mark.parametrize(
    ("part", "changed", "done_for"),
    [
        ("spec", {"status": "Cancelled"}, [None, "2"]),
        ("metadata", {"annotations": {"baton.dev/finally-grace": "1s"}}, [None, "2"]),
        ("metadata", {"annotations": {"baton.dev/started": "run/uid"}}, [None]),
        ("metadata", {"labels": {"team": "a"}}, [None]),
    ],
)
def test_a_job_is_done_again_only_when_the_spec_or_the_annotations_change(part, changed, done_for):
    done = []

    def planner(observed, now):
        observed.once("job", lambda: done.append(observed.run.metadata.get("resourceVersion")))
        for number in range(3):
            observed.ask(question(number))
        observed.run.raw[part] = observed.run.raw.get(part, {}) | changed
        observed.run.raw["metadata"]["resourceVersion"] = "2"
        return Plan({"written": True})

    drive(planner)
    assert done == done_for


def test_a_refusal_that_was_raised_does_not_keep_the_answers_until_the_next_collection():
    class Large:
        pass

    def planner(observed, now):
        observed.need(question(1), question(2))
        with contextlib.suppress(Refusal):
            observed.ask(question(2))
        return Plan()

    steps = loop.reconcile(planner, lambda answers: Observed(run_view({"kind": "TaskRun"}), answers), lambda: 100)
    next(steps)
    answers = {question(1): Large(), question(2): Refusal("no")}
    large = weakref.ref(answers[question(1)])
    assert steps.send(answers) == Done()
    del answers, steps
    assert large() is None
