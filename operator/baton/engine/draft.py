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
    STARTED,
    STATE,
    TIMES,
    UID,
    compact,
    moment,
    size,
    timestamp,
)
from baton.api.reasons import Reason
from baton.api.resources import Resource, Verdict
from baton.engine import restores, tracing
from baton.engine.changes import Change
from baton.engine.plan import Observed, Plan, Wait
from baton.engine.state import RunState
from baton.engine.tickets import QUEUED
from baton.engine.tracing import Sampler, Times

State = TypeVar("State", bound=RunState)

RESTORE_WAIT = 5
"""How long a restored run that has no status is left as it is."""


def is_left_alone(observed: Observed) -> bool:
    """Whether another controller started the run, a newer Baton stored it, or it is being parted from its children."""
    run = observed.run
    if run.is_orphaning:
        return True
    if version := run.stored(FORMAT):
        return version != FORMAT_VERSION
    return bool(run.start_time) and not run.stored(CHILDREN) and not observed.children


class StatusDraft(Generic[State]):
    """A draft of the next status."""

    def __init__(self, observed: Observed, now: float, state: State) -> None:
        self.observed = observed
        self.run = observed.run
        self.name = self.run.name
        self.now = now
        self.state = state
        self.status = dict(self.run.status)
        self.notes: dict[str, str] = {**self.run.status_annotations, FORMAT: FORMAT_VERSION}
        self.changes: list[Change] = []
        self.wake: float | None = None
        self.times = Times.from_run(self.run)
        """The times for the run's spans, or None if it is not traced."""
        if observed.settings.sampler and not self.status:
            self._begin_trace(observed.settings.sampler)
        start = self.run.start_time
        if state.since is not None and start not in ("", timestamp(state.since)):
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
        """Have the run planned again after this long, even if nothing changes."""
        self.due(self.now + seconds)

    def note_wait(self, wait: Wait) -> None:
        """Have the run planned again when the wait asks for that."""
        if wait.poll is not None:
            self.look_again_in(wait.poll)

    def note_queued(self, is_queued: bool) -> None:
        """Note whether the run, or something in it, waits for a turn. A run that has started counts that time."""
        state = self.state
        self.notes[QUEUED] = "true" if is_queued else ""
        if not is_queued:
            state.waited, state.queued_since = state.waited_by(self.now), None
        elif state.since is not None and state.queued_since is None:
            state.queued_since = self.now

    def is_restored(self) -> bool:
        return restores.is_restored(self.run, self.state.since)

    def end_as_restored(self) -> Plan:
        """End the run, but first give the backup tool time to write its old status, which may say how it had ended."""
        if not self.run.status and not self.due(self.run.created_at + RESTORE_WAIT):
            return Plan(wake=self.wake)
        message = (
            f'{self.run.kind} "{self.name}" had started before it was restored or copied. What has run since is not '
            f"known, so nothing more is started; create a new run, under another name or without {STARTED}"
        )
        return self.mark_failed(Reason.RUN_RESTORED, message)

    def kept(self, packed: str, field: str, shown: Json, reserve: int, spare: int = 0) -> Json:
        """Return the status field that shows the spec to people, or nothing if the snapshot leaves it no room.

        `reserve` is what the run will yet need, and `spare` what it might.
        """
        spec = size(self.run.spec)
        used = spec + size(self.run.metadata) + len(packed) + reserve
        if used > limits.OBJECT:
            parts = f"its spec has {spec}, and its compressed copy of that and of its definitions {len(packed)}"
            message = f"the run would need {used} bytes; the limit is {limits.OBJECT}, and {parts}"
            raise Failure(Reason.STATUS_TOO_LARGE, message)
        return {field: shown} if used + spare + size(shown) <= limits.OBJECT else {}

    def add_children(self, children: Iterable[Resource]) -> None:
        """Record these children, which lets them act once the status is stored."""
        entries = (f"{child.uid}={child.name}" for child in children)
        self.notes[CHILDREN] = " ".join(filter(None, [self.notes.get(CHILDREN), *entries]))

    def mark_running(self, reason: Reason, message: str) -> Plan:
        return self.mark(Verdict.running(reason, message))

    def mark_waiting(self, wait: Wait) -> Plan:
        """Return the plan for a run that waits. Its condition says what for."""
        self.note_wait(wait)
        return self.mark_running(wait.reason, wait.message)

    def mark_succeeded(self, reason: Reason, message: str) -> Plan:
        return self.mark(Verdict.succeeded(reason, message))

    def mark_failed(self, reason: Reason, message: str) -> Plan:
        return self.mark(Verdict.failed(reason, message))

    def mark(self, verdict: Verdict) -> Plan:
        """Return the plan that stores this draft, with the verdict as its condition."""
        self.notes[STATE] = self.state.text()
        self.notes[UID] = self.run.uid
        if self.times:
            self.times.ended = self.now if verdict.is_final else None
            self.notes[TIMES] = self.times.text()
        verdict = verdict._replace(message=clip(verdict.message, 20_000))
        status = verdict.written_into(self.status | {"annotations": compact(self.notes)}, self.now)
        return Plan(status, self.changes, None if verdict.is_final else self.wake)
