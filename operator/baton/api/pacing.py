"""Cutting a plan into slices, where it does costly work whose result cannot come back from a worker process.

Parsing a snapshot and following a JSONPath happen deep inside a plan, which needs the objects that they make. So they
go through `in_turn`, with a price as in `effort.py`. Once the plan has used its slice, that raises `MustPause`. The
loop lets other namespaces go first and then replays the plan, which finds the finished parts kept and gets further.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import TypeVar, cast

from baton.api import effort, limits

T = TypeVar("T")

SLICE = 100_000
"""The price of the work after which a plan pauses."""
SMALL_ROOM = 2048 * limits.KIB
"""How many bytes of definitions, or of its children's specs, any reconcile may hold. For more it must wait its turn."""


class MustPause(BaseException):
    """Ends a plan that is to be replayed. It is no `Exception`, so that the plan cannot take it for a fault."""

    def __init__(self, room: int = 0) -> None:
        self.room = room
        """How many more bytes the replay will hold."""


class Pace:
    """The parts that the plans of one reconcile have finished, and what is left of the present plan's slice."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, object] = {}
        self._with_room: set[Hashable] = set()
        self.left: float = SLICE

    @contextlib.contextmanager
    def new_slice(self) -> Iterator[None]:
        """Have `in_turn` draw on a new slice for the length of the block, which must not await."""
        self.left = SLICE
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def make_room(self, key: Hashable, size: int) -> None:
        """Raise `MustPause` the first time that what `key` names has more bytes than any reconcile may hold."""
        if size > SMALL_ROOM and key not in self._with_room:
            self._with_room.add(key)
            raise MustPause(size)

    def run(self, key: Hashable, price: float, job: Callable[[], T], size: int) -> T:
        """Return the job's result or raise its error, and call it only the first time."""
        if key not in self._outcomes:
            self.make_room(key, size)
            if self.left <= 0:
                raise MustPause
            self.left -= price
            try:
                self._outcomes[key] = job()
            except Exception as error:
                self._outcomes[key] = error
        if isinstance(outcome := self._outcomes[key], Exception):
            raise outcome.with_traceback(None)
        return cast(T, outcome)


_current: ContextVar[Pace | None] = ContextVar("pace", default=None)


def in_turn(key: Hashable, price: float, job: Callable[[], T], size: int = 0) -> T:
    """Return `job()`, which must be pure and is named by `key`. `size` is the weight of the JSON in its result."""
    pace = _current.get()
    return pace.run(key, price, job, size) if pace and may_pause() else job()


def may_pause() -> bool:
    """Return whether `in_turn` can pause here. A job that may yet go to a worker has an allowance instead."""
    return _current.get() is not None and not effort.is_metered()


def pause_if_due() -> None:
    """Raise `MustPause` if the plan has used its slice. This and `spend` are for work that `Observed.once` keeps."""
    if (pace := _current.get()) and pace.left <= 0:
        raise MustPause


def make_room(key: Hashable, size: int) -> None:
    """Pause the plan until its reconcile may hold what `key` names, which has grown to this many bytes."""
    if pace := _current.get():
        pace.make_room(key, size)


def spend(price: float) -> None:
    """Draw on the plan's slice for work that is done, and that no replay will do again."""
    if pace := _current.get():
        pace.left -= price
