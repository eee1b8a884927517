"""Lists and watches on their way from the API server to kopf.

kopf does not say when a list has ended, nor what was deleted while a watch was down. So the pages of its lists are
taken here: the last page of one says that the cache is whole, and what no page held has gone.

kopf's dispatch of an event costs more than a plan does, and most events only echo a write whose reply is in the cache.
So echoes stop here, pods go straight to the cache, and its handlers get the rest.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import aiohttp
import orjson
from kopf._cogs.clients.api import iter_jsonlines

from baton.api.base import Json
from baton.controllers import logs
from baton.kube import nesting
from baton.kube.cache import Cache, version

log = logging.getLogger(__name__)

Scope = tuple[str, str | None]
"""A kind, and a namespace or all of them."""


class Feed:
    def __init__(self, cache: Cache, scopes: Mapping[str, Scope]) -> None:
        """`scopes` are by the path of their URL."""
        self._cache, self._scopes = cache, scopes
        self._unlisted = set(scopes.values())
        self._listing: dict[Scope, set[str]] = {}
        self.whole = asyncio.Event()

    def response_class(self) -> type[aiohttp.ClientResponse]:
        feed = self

        class Tap(aiohttp.ClientResponse):
            async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
                await super().start(connection)
                if self.ok and "watch" in self.url.query and self.url.path in feed._scopes:
                    self.content = _Sifted(self.content, feed.sift)  # type: ignore[assignment]
                return self

            async def json(self, **_: Any) -> Any:
                reply = nesting.decode(await self.read()) if self.ok else await super().json()
                if self.ok and self.url.path in feed._scopes:
                    feed._listed(feed._scopes[self.url.path], reply, "continue" not in self.url.query)
                    reply["items"] = []
                return reply

        return Tap

    def take(self, change: str | None, item: Json) -> None:
        """One object of a shape that no one foresaw must not stop the rest."""
        try:
            if change == "DELETED":
                self._cache.remove(item)
            else:
                self._cache.put(item)
        except Exception as error:
            log.error("cannot be read: %s", logs.origin(error), extra=logs.about(item))

    async def sift(self, lines: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """The lines of a watch that kopf should see, and then a bookmark, so that it resumes after the rest too."""
        position = None
        with contextlib.suppress(aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, TimeoutError):
            async for line in lines:
                event = nesting.decode(line)
                change, item = event["type"], event["object"]
                position = item.get("metadata", {}).get("resourceVersion", position)
                if change in ("ERROR", "BOOKMARK"):
                    yield line + b"\n"
                elif item["kind"] == "Pod":
                    self.take(change, item)
                elif change == "DELETED" or not self._has(item):
                    yield _readable(event, line) + b"\n"
        if position:
            yield orjson.dumps({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": position}}}) + b"\n"

    def _has(self, item: Json) -> bool:
        cached = self._cache.get(item["metadata"]["uid"])
        return cached is not None and version(cached) >= version(item)

    def _listed(self, scope: Scope, page: Json, first: bool) -> None:
        if first:
            self._listing[scope] = set()
        for item in page["items"] or ():
            self._listing[scope].add(item["metadata"]["uid"])
            self.take(None, item | {"kind": scope[0]})
        if not page["metadata"].get("continue"):
            self._cache.sweep(*scope, self._listing.pop(scope), int(page["metadata"]["resourceVersion"]))
            self._unlisted.discard(scope)
            if not self._unlisted:
                self.whole.set()


def _readable(event: Json, line: bytes) -> bytes:
    """kopf's decoder gives up at a lesser depth than Baton's, and orjson's encoder before either."""
    try:
        return orjson.dumps(event)
    except orjson.JSONEncodeError:
        return nesting.cut(line)


class _Sifted:
    """A response's content. kopf calls `iter_chunked`, and aiohttp the rest."""

    def __init__(self, stream: aiohttp.StreamReader, sift: Callable[[AsyncIterator[bytes]], AsyncIterator[bytes]]):
        self._stream, self._sift = stream, sift

    def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        return self._sift(iter_jsonlines(self._stream, size))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
