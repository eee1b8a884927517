"""The part of a run's status that every kind of run keeps in the same way."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Generic, TypeVar

from baton.api import limits
from baton.api.base import Json
from baton.api.faults import Failure, clip
from baton.api.objects import (
    CHILDREN,
    FORMAT,
    FORMAT_VERSION,
    STATE,
    TIMES,
    UID,
    compact,
    is_parting,
    moment,
    size,
    status_of,
    stored,
    timestamp,
    with_condition,
)
from baton.runs import tracing
from baton.runs.changes import Change
from baton.runs.plan import Observed, Plan
from baton.runs.state import RunState
from baton.runs.tracing import Sampler, Times

State = TypeVar("State", bound=RunState)

RESTORED = "RunRestored"
CLOCK_SKEW = 120
"""How far the operator's clock may be behind the API server's."""


def is_left_alone(observed: Observed) -> bool:
    """Whether another controller started the run, a newer Baton stored it, or it is being parted from its children."""
    run = observed.run
    if is_parting(run):
        return True
    if version := stored(run, FORMAT):
        return version != FORMAT_VERSION
    return "startTime" in status_of(run) and not stored(run, CHILDREN) and not observed.children


class Record(Generic[State]):
    """A draft of the next status."""

    def __init__(self, observed: Observed, now: float, state: State) -> None:
        self.observed = observed
        self.run = observed.run
        self.name: str = self.run["metadata"]["name"]
        self.now = now
        self.state = state
        self.status = dict(status_of(self.run))
        self.notes: dict[str, str] = {**(self.status.get("annotations") or {}), FORMAT: FORMAT_VERSION}
        self.changes: list[Change] = []
        self.wake: float | None = None
        self.times = Times.of(self.run)
        """Only a run that is traced has them."""
        if observed.settings.sampler and not self.status:
            self._begin_trace(observed.settings.sampler)
        start = self.status.get("startTime")
        if state.since is not None and start not in (None, timestamp(state.since)):
            state.since = moment(start)

    def _begin_trace(self, sampler: Sampler) -> None:
        if begun := tracing.begin(self.run, self.observed.parent, sampler, self.now):
            context, times = begun
            self.status["spanContext"] = {"traceparent": context.traceparent}
            self.times = times if context.sampled else None

    def due(self, deadline: float | None) -> bool:
        """Whether a time has come. If it has not, the plan asks to be woken then."""
        if deadline is None:
            return False
        if self.now >= deadline:
            return True
        self.wake = min(self.wake or deadline, deadline)
        return False

    def look_again_in(self, seconds: float) -> None:
        self.due(self.now + seconds)

    def is_restored(self) -> bool:
        """Whether this run's status is that of another object, which had started: one from a backup, that is."""
        metadata = self.run["metadata"]
        if self.state.since is None:
            return False
        if uid := stored(self.run, UID):
            return bool(uid != metadata["uid"])
        return moment(metadata["creationTimestamp"]) > self.state.since + CLOCK_SKEW

    def end_as_restored(self) -> Plan:
        message = (
            f'{self.run["kind"]} "{self.name}" had started before it was restored or copied. What has run since is not '
            "known, so nothing more is started; create a new run"
        )
        return self.plan("False", RESTORED, message)

    def kept(self, packed: str, field: str, shown: Json, reserve: int, spare: int = 0) -> Json:
        """For the status, beside the snapshot: the spec for people, if there is room.

        `reserve` is what the run will yet need, and `spare` what it might.
        """
        used = size(self.run.get("spec")) + size(self.run["metadata"]) + len(packed) + reserve
        if used > limits.OBJECT:
            raise Failure("StatusTooLarge", f"the run would need {used} bytes; the limit is {limits.OBJECT}")
        return {field: shown} if used + spare + size(shown) <= limits.OBJECT else {}

    def add_children(self, children: Iterable[Json]) -> None:
        entries = (f"{child['metadata']['uid']}={child['metadata']['name']}" for child in children)
        self.notes[CHILDREN] = " ".join(filter(None, [self.notes.get(CHILDREN), *entries]))

    def plan(self, state: str, reason: str, message: str) -> Plan:
        """The draft, with this condition."""
        self.notes[STATE] = self.state.text()
        self.notes[UID] = self.run["metadata"]["uid"]
        if self.times:
            self.times.ended = None if state == "Unknown" else self.now
            self.notes[TIMES] = self.times.text()
        status = self.status | {"annotations": compact(self.notes)}
        status = with_condition(status, state, reason, clip(message, 20_000), self.now)
        return Plan(status, self.changes, self.wake if state == "Unknown" else None)
