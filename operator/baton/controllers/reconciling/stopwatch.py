"""Timing the plan that has the event loop, so that one which does not end can be interrupted, or at least named."""

from __future__ import annotations

import contextlib
import gc
import signal
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import NamedTuple, TypeVar

from baton.api import limits
from baton.api.resources import Resource

T = TypeVar("T")

TICK = 0.5
"""After how many seconds of CPU the present plan is looked at again. An idle process is never interrupted."""
OLDEST_GENERATION = 2
SHARED = ("cachetools", "importlib")


class Overrun(BaseException):
    """Ends a plan that has used up its CPU. It is no `Exception`, since plans catch those and go on."""


class _Timed(NamedTuple):
    item: Resource
    began: float
    used_before: float


def culprit_name(item: Resource) -> str:
    """Return what a leader calls an object that has stopped it. One that is edited gets another chance."""
    return f"{item.uid}/{item.generation}"


class Stopwatch:
    """Knows whose plan is being made, and how much CPU it has used. Only `culprit` may be called by other threads."""

    def __init__(self) -> None:
        self._timed: _Timed | None = None
        self._collected = 0.0
        """The CPU that full passes of the garbage collector have taken. They walk every namespace's objects."""

    def run(self, item: Resource, job: Callable[[], T], charge: Callable[[str, float], object], used: float = 0) -> T:
        """Return the result of a job that plans an object, and charge the CPU that it took to the namespace.

        `used` is the CPU that earlier slices of the same decision took, which counts towards its limit.
        """
        began, collected = time.process_time(), self._collected
        try:
            self._timed = _Timed(item, began, used)
            return job()
        finally:
            self._timed = None
            charge(item.namespace, time.process_time() - began - (self._collected - collected))

    def culprit(self) -> str:
        """Return the name of the object that is to blame if the loop is stuck, or "" if none is.

        That goes by CPU, so a run that was merely being planned when the process froze or was starved is not blamed.
        """
        timed = self._timed
        return culprit_name(timed.item) if timed and _cpu_of(timed) >= limits.PLAN_CPU / 2 else ""

    @contextlib.contextmanager
    def interrupting(self) -> Iterator[None]:
        """For the length of the block, raise `Overrun` in any plan that passes its limit.

        Meanwhile no plan is charged for a full pass of the garbage collector that happens to fall within it.
        """
        before = signal.signal(signal.SIGVTALRM, self._check)
        signal.setitimer(signal.ITIMER_VIRTUAL, TICK, TICK)
        gc.callbacks.append(self._note_collection)
        try:
            yield
        finally:
            gc.callbacks.remove(self._note_collection)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)

    def _note_collection(self, phase: str, details: dict[str, int]) -> None:
        if details["generation"] == OLDEST_GENERATION:
            self._collected += time.process_time() * (-1 if phase == "start" else 1)

    def _check(self, _: int, frame: FrameType | None) -> None:
        timed = self._timed
        if timed and timed.used_before + _cpu_of(timed) >= limits.PLAN_CPU and _may_be_abandoned(frame):
            raise Overrun


def _may_be_abandoned(innermost: FrameType | None) -> bool:
    """Return whether the code that is running is a plan, and is not halfway through changing what all plans share."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(innermost)]
    return modules[0] != __name__ and not any(name.startswith(SHARED) for name in modules)


def _cpu_of(timed: _Timed) -> float:
    return time.process_time() - timed.began
