"""The keys that wait for a worker.

The namespace that has lately used the least CPU goes first, and equals take turns, so a flood in one delays another by
a few reconciles at most. A key is with one worker at a time, and adding it any number of times while it waits or is
worked on comes to one more reconcile. A new leader looks at every run once, mostly to find nothing to do, so those keys
wait in lines of their own and delay no run that has news.

A reconcile that waits long, as it does behind an admission webhook that hangs, is overdue. Its worker then counts only
against the namespaces that have such reconciles, so however many of those there are, the others wait a second at most.
"""

from __future__ import annotations

import asyncio
import random
from collections import Counter, OrderedDict, deque
from typing import NamedTuple

from baton.api.resources import Resource
from baton.kube.turns import HEAVY, Turns

FIRST_DELAY, LONGEST_DELAY = 0.1, 8.0
OVERDUE = 1.0


class Key(NamedTuple):
    """Names an object. The namespace is part of it, so that no one can plant a child under another namespace's run."""

    namespace: str
    uid: str

    @classmethod
    def for_object(cls, item: Resource) -> Key:
        return cls(item.namespace, item.uid)


class NamespaceQueue(NamedTuple):
    """Names one line of keys: a namespace's routine ones, or those that have news."""

    namespace: str
    routine: bool


def backoff(failures: int) -> float:
    """Return how many seconds to wait after so many failures in a row."""
    return min(FIRST_DELAY * 2.0 ** min(failures - 1, 16), LONGEST_DELAY) * random.uniform(0.8, 1)


class Queue:
    """Hands out keys to at most `workers` reconciles at once, with namespaces taking turns."""

    def __init__(self, workers: int) -> None:
        self.turns = Turns()
        self._workers = workers
        self._share = max(1, workers * 7 // 8)
        """The most keys of one namespace that are out at once. The other workers are for namespaces that have none."""
        self._lines: OrderedDict[NamespaceQueue, OrderedDict[Key, None]] = OrderedDict()
        self._wanted: set[Key] = set()
        self._out: set[Key] = set()
        self._prompt: dict[Key, asyncio.TimerHandle] = {}
        """The keys that are with a worker and not yet overdue."""
        self._overdue: Counter[str] = Counter()
        self._held: set[Key] = set()
        self._busy: Counter[str] = Counter()
        self._failures: Counter[Key] = Counter()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._idle: deque[asyncio.Future[None]] = deque()

    def __len__(self) -> int:
        return len(self._wanted)

    def add(self, key: Key, routine: bool = False) -> None:
        if key not in self._wanted and key not in self._held:
            self._wanted.add(key)
            if key not in self._out:
                self._line_up(key, routine)
        elif not routine and key in self._lines.get(line := NamespaceQueue(key.namespace, True), ()):
            self._leave(line, key)
            self._line_up(key)

    async def get(self) -> Key:
        while not (line := self._next_line()):
            self._idle.append(asyncio.get_running_loop().create_future())
            await self._idle[-1]
        key = next(iter(self._lines[line]))
        self._lines.move_to_end(line)
        self._leave(line, key)
        self._wanted.remove(key)
        self._out.add(key)
        self._busy[key.namespace] += 1
        self._prompt[key] = asyncio.get_running_loop().call_later(OVERDUE, self._fall_overdue, key)
        if timer := self._timers.pop(key, None):
            timer.cancel()
        return key

    def done(self, key: Key, after: float | None = None, failed: bool = False, hold: float = 0) -> None:
        """Take back a key that was handed out.

        The key returns `after` so many seconds, sooner if it failed or is woken, but never within `hold`.
        """
        self._out.remove(key)
        _count_down(self._busy, key.namespace)
        if timer := self._prompt.pop(key, None):
            timer.cancel()
        else:
            _count_down(self._overdue, key.namespace)
        self._wake_a_getter()
        if failed:
            self._failures[key] += 1
            delay = backoff(self._failures[key])
            after = delay if after is None else min(after, delay)
        else:
            self._failures.pop(key, None)
        if hold:
            self._wanted.discard(key)
            self._held.add(key)
            after = max(after or 0, hold)
        if key in self._wanted:
            self._line_up(key)
        elif after is not None:
            self._timers[key] = asyncio.get_running_loop().call_later(after, self._due, key)

    def close(self) -> None:
        for timer in (*self._timers.values(), *self._prompt.values()):
            timer.cancel()

    def _next_line(self) -> NamespaceQueue | None:
        if len(self._prompt) >= self._workers:
            return None
        with_room = (line for line in self._lines if self._has_room(line.namespace))
        return min(with_room, key=self._precedence, default=None)

    def _precedence(self, line: NamespaceQueue) -> float:
        """Return the CPU by which a line is ranked. Light namespaces rank alike, so that among them none starves."""
        return max(self.turns.used(line.namespace), HEAVY)

    def _has_room(self, namespace: str) -> bool:
        if (busy := self._busy[namespace]) and max(busy, len(self._prompt)) >= self._share:
            return False
        return len(self._out) < self._workers or namespace not in self._overdue

    def _fall_overdue(self, key: Key) -> None:
        del self._prompt[key]
        self._overdue[key.namespace] += 1
        self._wake_a_getter()

    def _due(self, key: Key) -> None:
        del self._timers[key]
        self._held.discard(key)
        self.add(key)

    def _leave(self, line: NamespaceQueue, key: Key) -> None:
        del self._lines[line][key]
        if not self._lines[line]:
            del self._lines[line]

    def _line_up(self, key: Key, routine: bool = False) -> None:
        self._lines.setdefault(NamespaceQueue(key.namespace, routine), OrderedDict())[key] = None
        self._wake_a_getter()

    def _wake_a_getter(self) -> None:
        while self._idle:
            if not (worker := self._idle.popleft()).done():
                worker.set_result(None)
                return


def _count_down(counts: Counter[str], namespace: str) -> None:
    counts[namespace] -= 1
    if not counts[namespace]:
        del counts[namespace]
