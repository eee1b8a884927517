"""Resolving a reference with whichever resolver it names, and trying again while that may help."""

from __future__ import annotations

import asyncio
import importlib
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

import orjson

from baton.api import limits, yamlfile
from baton.api.base import seconds
from baton.api.remote_ref import RemoteRef
from baton.api.resolver_settings import REMOTE_RESOLVERS, ResolverSettings
from baton.engine.questions import PinReference, RemoteQuestion, Resolved
from baton.outside.errors import OutsideError, TooLarge, Unavailable
from baton.outside.http import HttpClient
from baton.outside.login import Login
from baton.outside.registry.access import Registries
from baton.outside.resolvers.base import FetchContext, Fetcher
from baton.outside.settings import NetworkSettings

T = TypeVar("T")
FETCHERS: Mapping[str, Fetcher[Any]] = {
    name: importlib.import_module(f"{__package__}.{name}") for name in REMOTE_RESOLVERS
}
"""The module that fetches for each remote resolver."""
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10.0


class ResolverClient:
    def __init__(self, settings: ResolverSettings, network: NetworkSettings) -> None:
        self._client = HttpClient(settings, network)
        self._registries = Registries(self._client)
        self._timeout = settings.timeout

    async def answer(
        self,
        question: RemoteQuestion[Any],
        logins: tuple[Login, ...],
        since: float,
        parse: Callable[[Callable[[bytes], bytes], bytes], Awaitable[bytes]] = asyncio.to_thread,
    ) -> Resolved | str:
        """Return a pin or a definition, or raise an OutsideError that is final.

        `since`, on the monotonic clock, is when the wait began. `parse` calls what reads a file, where it may.
        """
        ref = question.ref
        if isinstance(question, PinReference):
            return await self._patiently(FETCHERS[ref.resolver].pin, ref, logins, since)
        content, source = await self._patiently(FETCHERS[ref.resolver].resolve, ref, logins, since)
        return await asyncio.to_thread(Resolved.from_document, await parse(first_document, content), source)

    async def _patiently(
        self,
        attempt: Callable[[RemoteRef, FetchContext], Awaitable[T]],
        ref: RemoteRef,
        logins: tuple[Login, ...],
        since: float,
    ) -> T:
        timeout = seconds(self._timeout)
        deadline, pause, cause = since + timeout, FIRST_PAUSE, "the server did not answer"
        access = FetchContext(self._client, self._registries, logins, timeout)
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                while True:
                    try:
                        return await attempt(ref, access)
                    except Unavailable as error:
                        cause = str(error)
                        if error.retry_after > deadline - time.monotonic():
                            cause += f", and asked for a wait of {error.retry_after:.0f} s"
                            break
                        await asyncio.sleep(max(error.retry_after, pause * random.uniform(0.75, 1.25)))
                    pause = min(2 * pause, LONGEST_PAUSE)
        except TimeoutError:
            pass
        raise OutsideError(f"it cannot be fetched within the resolution timeout of {self._timeout}: {cause}")


def first_document(content: bytes) -> bytes:
    """Return a file's first document as JSON. Tekton too takes only the first."""
    too_large = TooLarge(f"it is larger than the limit of {limits.DEFINITION} bytes")
    if len(content) > limits.DEFINITION:
        raise too_large
    try:
        documents = yamlfile.read(yamlfile.decode(content), only_first=True)
    except yamlfile.Unreadable as error:
        raise OutsideError(f"line {error.line}, column {error.column}: {error.message}") from None
    document = orjson.dumps(next((each.value for each in documents if each.value is not None), None))
    if len(document) > limits.DEFINITION:
        raise too_large
    return document
