"""Sharing the API server between namespaces.

A namespace whose runs fan out could have hundreds of requests under way, and each request of another's small run would
wait behind them all. A few requests about large objects do the same, since even to store a small change the API server
decodes, checks and encodes the whole object.
"""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from baton.api import limits
from baton.api.base import Json
from baton.api.effort import as_json, weight
from baton.api.resources import Resource

REQUESTS = 16
"""How many requests a namespace has under way at once, unless the operator is given another number of workers."""
LARGE = 384 * limits.KIB
"""About objects that weigh more, a namespace makes one request at a time."""
PLACES = 2
"""All namespaces together have so many places for such requests. One takes a place for each `LARGE` that it weighs."""
REMEMBERED = 4096
"""Of how many objects it is remembered that they are large."""
LONGEST_TURN, LONGEST_LARGE_TURN, LONGEST_SHARED_TURN = 1.0, 5.0, 0.5
"""After so many seconds a request counts no longer, so that one which hangs stops no others.

The three are among a namespace's requests, among its large ones, and among the large ones of all namespaces.
"""
ACTIVE = 1.0
"""For how many seconds after its last request another namespace is expected to need the API server again."""


class Address(NamedTuple):
    kind: str
    namespace: str
    name: str


class Shares:
    """Has each namespace's requests take turns among themselves. Only large ones wait for another namespace's."""

    def __init__(self, requests: int = REQUESTS) -> None:
        self._most = requests
        self._requests: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._large_requests: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._places = asyncio.Semaphore(PLACES)
        self._line_for_places = asyncio.Lock()
        self._large: LRUCache[Address, int] = LRUCache(REMEMBERED)
        """How many places a request about each large object takes."""
        self._last_namespace = ""
        self._shared_at = -math.inf
        """When one namespace's request last followed another's."""

    def request(self, namespace: str) -> contextlib.AbstractAsyncContextManager[object]:
        """Return the turn in which a request is to be made."""
        if namespace != self._last_namespace:
            self._last_namespace, self._shared_at = namespace, time.monotonic()
        places = self._requests.get(namespace) or self._requests.setdefault(namespace, asyncio.Semaphore(self._most))
        return _Turn(places, LONGEST_TURN)

    def note_weight(self, address: Address, its_weight: int) -> None:
        """Remember what an object weighs, for the requests about it."""
        if places := min(its_weight // LARGE, PLACES):
            self._large[address] = places
        elif address in self._large:
            del self._large[address]

    def write(self, item: Json) -> contextlib.AbstractAsyncContextManager[None]:
        """Return the turn in which an object is to be written whole."""
        written = Resource(item)
        self.note_weight(address := Address(written.kind, written.namespace, written.name), weight(as_json(item)))
        return self.about(address)

    def about(self, address: Address) -> contextlib.AbstractAsyncContextManager[None]:
        """Return the turn for a request about an object, which comes at once unless that is known to be large."""
        if address not in self._large:
            return contextlib.nullcontext()
        return self._large_turn(address.namespace, self._large[address])

    @contextlib.asynccontextmanager
    async def _large_turn(self, namespace: str, places: int) -> AsyncIterator[None]:
        """Give the turn for a large request. If other namespaces are at work, a rest of the same length follows it."""
        own = _Turn(self._large_requests.setdefault(namespace, asyncio.Semaphore()), LONGEST_LARGE_TURN)
        async with own, contextlib.AsyncExitStack() as taken:
            async with self._line_for_places:
                for _ in range(places):
                    await taken.enter_async_context(_Turn(self._places, LONGEST_SHARED_TURN))
            began = time.monotonic()
            yield
            if self._shared_at > began - ACTIVE:
                own.rest = min(time.monotonic() - began, ACTIVE)


class _Turn:
    """A block that holds one of some places until it ends, or for so many seconds if it takes longer."""

    def __init__(self, places: asyncio.Semaphore, longest: float) -> None:
        self._places = places
        self._longest = longest
        self._timer: asyncio.TimerHandle | None = None
        self.rest = 0.0
        """For how many seconds the place stays taken after the block."""

    async def __aenter__(self) -> None:
        await self._places.acquire()
        self._timer = asyncio.get_running_loop().call_later(self._longest, self._end)

    async def __aexit__(self, *_: object) -> None:
        if self.rest:
            asyncio.get_running_loop().call_later(self.rest, self._end)
        else:
            self._end()

    def _end(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._places.release()
