"""What a run leaves at work when it is deleted or ends. That keeps its place in a group, at a lock or in its namespace.

Everything that is made below a holder, down to the pods, has a label that names the line and the holder. A run loses
that label when it ends. So three short lists find all that is still at work, with nothing to release and no finalizer.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from baton.api.objects import GROUP
from baton.api.pods import Pod
from baton.api.resources import Resource
from baton.api.runs import Run
from baton.engine.changes import Change, Patch
from baton.engine.draft import StatusDraft
from baton.engine.lineage import claimed_parent, is_fenced, is_recorded
from baton.engine.lines import members_of
from baton.engine.questions import Get, ListWithLabel
from baton.engine.tickets import PLACE_PREFIX, LineKind, Rest, turn_labels

KINDS = ("PipelineRun", "TaskRun", "Pod")
"""The kinds that can be at work, which are listed in turn.

What has stopped by the time of one list has made all that the next must find.
"""
RECORD_WAIT = 45
"""How long after it was made a child that has not been recorded may yet be."""


class Work(NamedTuple):
    """A run or a pod that is at work for a holder."""

    holder: str
    """The ID of what took the place."""
    limit: int
    """The holder's limit."""
    title: str


def leave(run: Run) -> list[Change]:
    """Return the change that takes a run which has ended out of every line's lists."""
    keys = [*turn_labels(run), *([GROUP] if run.label(GROUP) else [])]
    return [Patch.for_object(run, {"metadata": {"labels": dict.fromkeys(keys)}})] if keys else []


def at_work(record: StatusDraft[Any], line: str, after: str) -> Iterator[Work]:
    """Yield all that is at work in a line, as the API server has it. `after` is as in `Get`."""
    observed, key = record.observed, PLACE_PREFIX + line
    for kind in KINDS:
        for item in observed.ask(ListWithLabel(kind, observed.namespace, key, after)):
            holder, _, limit = item.label(key).partition(".")
            if not limit.isdecimal() or not _may_work(item, record.now) or _rests(record, item, line, holder):
                continue
            if not _is_given_up(record, item, line, holder, after):
                yield Work(holder, max(int(limit), 1), f'{kind} "{item.name}"')


def _is_given_up(record: StatusDraft[Any], item: Resource, line: str, holder: str, after: str) -> bool:
    """Return whether it was made for a lock that its parent then gave up, without having recorded it.

    To record it the parent must claim the lock anew, and will then see the claim of whoever asks here.
    """
    claimed = claimed_parent(item)
    if not line.startswith(LineKind.LOCK) or item.status or not claimed:
        return False
    found = record.observed.ask(Get(claimed.kind, item.namespace, claimed.name, after))
    if not found or found.uid != claimed.uid or found.label(PLACE_PREFIX + line):
        return False
    parent = Run.viewing(found)
    return not is_recorded(parent, item) and not any(each.claim for each in members_of(parent) if each.holder == holder)


def _rests(record: StatusDraft[Any], item: Resource, line: str, holder: str) -> bool:
    """Return whether it is a child pipeline that starts nothing until its holder has a place in the namespace again."""
    if line != LineKind.NAMESPACE or not (rest := Rest.from_run(Run.viewing(item))):
        return False
    return not rest.is_ending or holder in record.observed.groups.line(item.namespace, line).holders


def _may_work(item: Resource, now: float) -> bool:
    """Say whether it works or may yet. One that was not recorded soon after it was made has lost its parent."""
    is_new = now < item.created_at + RECORD_WAIT
    if item.kind != "Pod":
        return is_fenced(item) and not item.has_ended and (is_new or bool(item.status))
    pod = Pod.viewing(item)
    if pod.has_ended or (pod.main_statuses and all(each.has_terminated for each in pod.main_statuses)):
        return False
    return is_new or not pod.scheduling_gates
