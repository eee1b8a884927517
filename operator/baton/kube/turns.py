"""Sharing the event loop between namespaces by the CPU that their plans have lately used.

Plans run on the loop, and a run needs the loop dozens of times for each task, between its requests. If a long plan
came between every two of those, a small run would take dozens of long plans. So the namespaces that use much plan in
slices, and after each slice they leave the loop to the others for as long as the slice took. A plan that overruns its
slice is followed by a longer pause, in which a small run gets through several of its steps.
"""

from __future__ import annotations

import asyncio
import math
import time

HALF_LIFE = 10.0
"""After this many seconds, CPU that was used counts half."""
HEAVY = 0.5
"""A namespace is heavy while it has lately used more than this many seconds, which is a steady 3% of a core."""
LONG_PLAN, LONG_PLAN_WEIGHT = 0.01, 10
"""What a light namespace's plan takes past so many seconds counts so many times, until the namespace is heavy.

Otherwise ten namespaces that begin together would have the loop for seconds before any of them made way.
"""
SLICE = 0.02
"""How many seconds of CPU the heavy namespaces use between them before they make way."""
OVERRUN = 3
"""How many seconds of pause follow each second by which a slice was overrun."""
ACTIVE = 1.0
"""For how long after its last plan a light namespace is expected to need the loop again."""
NEGLIGIBLE = 0.001


class Turns:
    """Counts the CPU that each namespace uses, and says when a namespace may next plan."""

    def __init__(self) -> None:
        self._used: dict[str, float] = {}
        self._aged_at = time.monotonic()
        self._last_light = "", -math.inf
        """The light namespace that planned last, and when."""
        self._slice = 0.0
        self._is_paused = False
        self._has_line = False
        """Whether heavy namespaces must line up: in a pause, and after it until the line has emptied."""
        self._line: list[tuple[str, asyncio.Future[None]]] = []

    def used(self, namespace: str) -> float:
        """Return the seconds of CPU that a namespace has lately used."""
        return self._used.get(namespace, 0)

    async def wait(self, namespace: str) -> None:
        """Return once the namespace may plan, which for a light one is at once."""
        must_wait = self._has_line and self.used(namespace) > HEAVY
        while must_wait:
            turn = asyncio.get_running_loop().create_future()
            self._line.append((namespace, turn))
            await turn
            must_wait = self._is_paused

    def charge(self, namespace: str, seconds: float) -> None:
        """Count the CPU of one plan, and begin a pause if that has completed a slice."""
        now = time.monotonic()
        self._age(now)
        used = self.used(namespace) + seconds
        weighted = used + (LONG_PLAN_WEIGHT - 1) * max(seconds - LONG_PLAN, 0)
        self._used[namespace] = max(used, min(weighted, 2 * HEAVY))
        if self.used(namespace) <= HEAVY:
            self._last_light = namespace, now
            return
        self._slice += seconds
        if self._slice >= SLICE and not self._is_paused:
            light, planned_at = self._last_light
            is_contended = light != namespace and now < planned_at + self._slice + ACTIVE
            pause = SLICE + OVERRUN * min(self._slice - SLICE, ACTIVE)
            asyncio.get_running_loop().call_later(pause if is_contended else 0, self._end_pause)
            self._is_paused = self._has_line = True
            self._slice = 0

    def _end_pause(self) -> None:
        self._is_paused = False
        self._let_through()

    def _let_through(self) -> None:
        """Wake those in line, the least used first. Whoever finds that another pause has begun lines up again."""
        if self._is_paused:
            return
        line, self._line = self._line, []
        self._has_line = bool(line)
        for _, turn in sorted(line, key=lambda each: self.used(each[0])):
            if not turn.done():
                turn.set_result(None)
        if line:
            asyncio.get_running_loop().call_soon(self._let_through)

    def _age(self, now: float) -> None:
        if now >= self._aged_at + 1:
            left = 0.5 ** ((now - self._aged_at) / HALF_LIFE)
            self._used = {name: used * left for name, used in self._used.items() if used * left > NEGLIGIBLE}
            self._aged_at = now
