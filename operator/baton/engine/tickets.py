"""What a run stores to wait for a turn, or to hold one: at a lock, in its namespace, or under a quota.

A ticket counts for as long as it is in the status of a run that has not ended, so there is nothing to release.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from baton.api.base import Json
from baton.api.objects import digest
from baton.api.resources import Resource
from baton.api.runs import Run
from baton.engine.state import Stored

PLACE_PREFIX = "baton.dev/place-"
"""With a line's key, a label on all that works for a holder. Its value is the holder's ID, a dot and its limit."""
TURN_PREFIX = "baton.dev/turn-"
"""With a line's key, a label on the runs that may hold a place in it, by which they are listed."""
WHOLE_RUN = ""
"""The key of the ticket that is a run's own. Any other is a child's: see `child_key`."""
QUEUED = "baton.dev/queued"
"""A key of `status.annotations`, which says that a run, or something in it, waits for a turn."""
HELD_BACK = "baton.dev/held-back"
"""A key of `status.annotations`: the first of the tasks that wait under a width."""
REST, GRANTS = "baton.dev/rest", "baton.dev/grants"
"""Keys of `status.annotations`: a run's `Rest`, and for each child pipeline the last rest that it may end."""


class LineKind(enum.StrEnum):
    """What a turn can be waited for."""

    GROUP = "group"
    LOCK = "lock"
    NAMESPACE = "namespace"
    QUOTA = "quota"
    WIDTH = "width"

    @functools.cached_property
    def note(self) -> str:
        """The key of `status.annotations` that holds a run's tickets of this kind."""
        return f"baton.dev/{self.value}-tickets"

    def describe(self, name: str) -> str:
        """Return what messages call the line of this kind that has this name."""
        match self:
            case LineKind.GROUP:
                return f'the concurrency group "{name}"' if name else "its concurrency group"
            case LineKind.LOCK:
                return f'the lock "{name}"'
            case LineKind.NAMESPACE:
                return "a place in the namespace"
            case LineKind.QUOTA:
                return f'room in the quota "{name}"'
            case LineKind.WIDTH:
                return f"room under {name}"


WITH_TICKETS = {kind.note: kind for kind in (LineKind.LOCK, LineKind.NAMESPACE, LineKind.QUOTA)}
"""By their notes. A group has a ticket of an older form, and a width needs none, since it lies within one run."""


class Claim(enum.StrEnum):
    """How far a run has got in taking a place."""

    NONE = ""
    CLAIMED = "claimed"
    """It thinks that its turn has come, and has yet to check."""
    HELD = "held"


class Need(NamedTuple):
    """One line in which a ticket needs a place."""

    line: str
    """The line's key, which begins with its kind and is fit for a label."""
    name: str
    """The line's name, for people."""
    limit: int

    @classmethod
    def for_lock(cls, name: str, limit: int) -> Need:
        return cls(f"{LineKind.LOCK}-{digest(name, 32)}", name[:100], limit)

    @classmethod
    def for_namespace(cls, limit: int) -> Need:
        return cls(LineKind.NAMESPACE.value, "", limit)


@dataclass(frozen=True, slots=True)
class Ticket(Stored):
    """A request for a place in each of some lines. It gets all of them at once, or none."""

    holder: str
    """What the place is held under, in the labels of all that works for it."""
    needs: tuple[Need, ...]
    since: float
    goes_first: bool = False
    """Whether it goes before every ticket that does not, whatever their priorities."""
    claim: Claim = Claim.NONE
    refused_at: float | None = None
    """When the API server first showed that there was no room, although the cache had said that there was."""
    why: str = ""
    """The message that it waits with, which stays the same while the line moves."""


@dataclass(frozen=True, slots=True)
class _Tickets(Stored):
    by_key: dict[str, Ticket]


@functools.lru_cache(2048)
def _parsed(text: str) -> Mapping[str, Ticket]:
    return _Tickets.from_text(text).by_key


def stored_tickets(run: Run, kind: LineKind) -> Mapping[str, Ticket]:
    """Return a run's tickets of one kind by their keys. Raise a ValueError if they are garbled."""
    return _parsed(text) if (text := run.stored(kind.note)) else {}


def as_text(tickets: Mapping[str, Ticket]) -> str:
    return _Tickets(dict(tickets)).text() if tickets else ""


def child_key(task: str, part: int) -> str:
    """Return the key of the ticket for one child of a task."""
    return f"{task}/{part}"


def task_of(key: str) -> str:
    return key.partition("/")[0]


def place_labels(item: Resource) -> Json:
    """Return the labels that say for which holders a run or a pod works."""
    return {key: value for key, value in item.labels.items() if key.startswith(PLACE_PREFIX)}


def turn_labels(item: Resource) -> list[str]:
    """Return the keys of a run's labels that must go when it ends, since they put it in the lists of some line."""
    return [key for key in item.labels if key.startswith((PLACE_PREFIX, TURN_PREFIX))]


def labels_under(run: Run, kind: LineKind, key: str = WHOLE_RUN) -> Json:
    """Return the labels for what is made under one of a run's tickets."""
    ticket = stored_tickets(run, kind).get(key)
    return {PLACE_PREFIX + need.line: f"{ticket.holder}.{need.limit}" for need in ticket.needs} if ticket else {}


class Rest(NamedTuple):
    """A time in which a run only waits, and so does without a place in its namespace."""

    number: int
    """Each rest of a run has a higher one, so that leave to end an earlier rest does not end this one."""
    is_ending: bool
    """Whether it has work to do again, and waits for a place."""

    @classmethod
    def from_run(cls, run: Run) -> Rest | None:
        number, _, ending = run.stored(REST).partition(" ")
        return cls(int(number), bool(ending)) if number.isdecimal() else None

    def text(self) -> str:
        return f"{self.number} ending" if self.is_ending else str(self.number)
