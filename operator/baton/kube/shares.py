"""Sharing the API server between namespaces.

A namespace whose runs fan out could have hundreds of requests under way, and each request of another's small run would
wait behind them all. A few writes of large objects do the same, since to store any change the API server decodes,
checks and encodes the whole object.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator
from weakref import WeakValueDictionary

from cachetools import LRUCache

from baton.api import limits
from baton.api.base import Json
from baton.api.effort import as_json, weight
from baton.api.resources import Resource

REQUESTS = 16
"""How many requests a namespace has under way at once."""
LARGE = 384 * limits.KIB
"""Of objects that weigh more, a namespace writes one at a time."""
PLACES = 2
"""All namespaces together have so many places for large writes. A write takes one for each `LARGE` that it weighs."""
REMEMBERED = 4096
"""Of how many objects it is remembered that they are large."""
LONGEST_TURN = 1.0
"""After this many seconds a namespace's next request goes ahead, so that one which hangs stops no others."""
LONGEST_SHARED_TURN = 0.5
"""The same for a large write that another namespace's waits for."""


class Shares:
    """Has each namespace's requests take turns among themselves. Only large writes wait for another namespace's."""

    def __init__(self, requests: int = REQUESTS) -> None:
        self._most = requests
        self._requests: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._large_writes: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._places = asyncio.Semaphore(PLACES)
        self._line_for_places = asyncio.Lock()
        self._large: LRUCache[tuple[str, str, str], int] = LRUCache(REMEMBERED)
        """How many places a write of each large object takes, by its kind, namespace and name."""

    def request(self, namespace: str) -> contextlib.AbstractAsyncContextManager[None]:
        """Return the turn in which a request is to be made."""
        places = self._requests.get(namespace) or self._requests.setdefault(namespace, asyncio.Semaphore(self._most))
        return _Turn(places, LONGEST_TURN)

    def write(self, item: Json) -> contextlib.AbstractAsyncContextManager[None]:
        """Return the turn in which an object is to be written, which for a small one comes at once."""
        written = Resource(item)
        address = written.kind, written.namespace, written.name
        if places := min(weight(as_json(item)) // LARGE, PLACES):
            self._large[address] = places
        elif address in self._large:
            del self._large[address]
        return self.change(*address)

    def change(self, kind: str, namespace: str, name: str) -> contextlib.AbstractAsyncContextManager[None]:
        """Return the turn for a patch or a deletion, which costs as much as the object did when it was last written."""
        places = self._large.get((kind, namespace, name))
        return self._large_turn(namespace, places) if places else contextlib.nullcontext()

    @contextlib.asynccontextmanager
    async def _large_turn(self, namespace: str, places: int) -> AsyncIterator[None]:
        own = self._large_writes.setdefault(namespace, asyncio.Semaphore())
        async with _Turn(own, LONGEST_TURN), contextlib.AsyncExitStack() as taken:
            async with self._line_for_places:
                for _ in range(places):
                    await taken.enter_async_context(_Turn(self._places, LONGEST_SHARED_TURN))
            yield


class _Turn:
    """A block that holds one of some places until it ends, or for so many seconds if it takes longer."""

    def __init__(self, places: asyncio.Semaphore, longest: float) -> None:
        self._places, self._longest = places, longest
        self._timer: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> None:
        await self._places.acquire()
        self._timer = asyncio.get_running_loop().call_later(self._longest, self._end)

    async def __aexit__(self, *_: object) -> None:
        self._end()

    def _end(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._places.release()
