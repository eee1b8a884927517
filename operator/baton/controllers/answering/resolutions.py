"""Fetching remote definitions for runs. No worker waits for a server."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cachetools import TTLCache

from baton.api import effort, limits
from baton.api.base import seconds
from baton.api.resolver_settings import ResolverSettings
from baton.controllers.answering.lookups import Lookup, Lookups, Wake
from baton.controllers.answering.workers import Workers
from baton.definitions import packing
from baton.engine.crashes import origin
from baton.engine.questions import CheckInput, RemoteQuestion, Resolved
from baton.engine.refusals import Code, Pending, Refusal
from baton.outside.errors import OutsideError
from baton.outside.login import Login
from baton.outside.resolvers.cache import Answer, MemoryCache, key_of, may_reuse
from baton.outside.resolvers.secrets import Read, logins_for
from baton.outside.settings import NetworkSettings

if TYPE_CHECKING:
    from baton.outside.resolvers.client import ResolverClient

log = logging.getLogger(__name__)

WAITING_RUNS = 100_000
FORGOTTEN_AFTER = 3600
"""The seconds after which what a run has asked is dropped if nothing more is heard, as when a term has ended."""
CLOCK_GRAIN = 0.01
"""By how many seconds the event loop's timers may be early."""


class _TimedOut(OutsideError):
    """A lookup has failed after its server had all the time that it may have."""


@dataclass(eq=False)
class _Asked:
    """What one run has asked."""

    wake: Wake
    answers: dict[RemoteQuestion[Any], asyncio.Future[Answer]] = field(default_factory=dict)
    awaited: dict[RemoteQuestion[Any], tuple[Lookup, Wake]] = field(default_factory=dict)
    """The lookups that have not ended, with what each calls when it does."""
    wake_when_left: float = math.inf
    size: int = 0
    """The bytes of the definitions that have arrived."""
    held: int = 0
    """The bytes that those take here, where they are compressed."""
    refusal: Refusal | None = None
    """Why the run is sure to fail, so that it waits for nothing more."""


class Resolutions:
    """Fetches remote definitions and pins in the background.

    A run's plan asks everything again until it has all its answers, so they are held for that run until then.

    Another run gets only what the cache allows, and so one that starts after a push sees the new commit.
    """

    def __init__(self, settings: ResolverSettings, network: NetworkSettings, workers: Workers | None = None) -> None:
        self._settings = settings
        self._network = network
        self._workers = workers or Workers()
        self._cache = MemoryCache(settings.cache)
        self._lookups: Lookups[Answer] = Lookups()
        self._asked: TTLCache[str, _Asked] = TTLCache(WAITING_RUNS, seconds(settings.timeout) + FORGOTTEN_AFTER)

    async def answer(self, question: RemoteQuestion[Any], uid: str, read: Read, wake: Wake) -> Answer:
        """Return a remote definition or a pin, once it has been fetched.

        `uid` is the run's, and `read` reads its namespace.
        """
        asked = self._asked[uid] = self._asked.get(uid) or _Asked(wake)
        asked.wake = wake
        try:
            if question not in asked.answers and not asked.refusal:
                self._begin(asked, question, await logins_for(question, read))
            if question in asked.answers and question not in asked.awaited:
                return asked.answers[question].result()
        except OutsideError as error:
            raise Refusal(str(error)) from None
        if asked.refusal:
            raise Refusal(asked.refusal.message, asked.refusal.code)
        raise Pending(f"waiting for {question.ref}")

    def forget(self, uid: str) -> None:
        if asked := self._asked.pop(uid, None):
            self._leave(asked)

    def close(self) -> None:
        self._lookups.close()

    def _begin(self, asked: _Asked, question: RemoteQuestion[Any], logins: tuple[Login, ...]) -> None:
        if asked.refusal:  # it has come while the logins were read
            return
        key = key_of(question, logins)
        if cached := self._cached(question, key):
            asked.answers[question] = asyncio.get_running_loop().create_future()
            asked.answers[question].set_result(cached)
            self._charge(asked, question)
            return
        lookup = Lookup(question.namespace, question.ref.server, subject=(key, question.ref.cache))
        arrived = functools.partial(self._arrived, asked, question)
        look_up = functools.partial(self._look_up, question, logins)
        asked.answers[question] = self._lookups.start(lookup, look_up, arrived)
        asked.awaited[question] = lookup, arrived
        asked.wake_when_left = len(asked.awaited) // 2

    def _arrived(self, asked: _Asked, question: RemoteQuestion[Any]) -> None:
        """Take in an answer. Each plan goes over every reference, so the run is woken only when half have arrived."""
        if not asked.awaited.pop(question, None):
            return
        self._charge(asked, question)
        if len(asked.awaited) <= asked.wake_when_left:
            asked.wake_when_left = len(asked.awaited) // 2
            asked.wake()

    def _charge(self, asked: _Asked, question: RemoteQuestion[Any]) -> None:
        """Count an answer against its run, and give up the run's other lookups if it is now sure to fail."""
        ended = asked.answers[question]
        if isinstance(ended.exception(), _TimedOut):
            asked.refusal = Refusal(f"it was given up, since {question.ref} had met the resolution timeout")
        elif not ended.exception() and isinstance(answer := ended.result(), Resolved):
            asked.size += answer.size
            asked.held += len(answer.deflated)
            if asked.size > limits.SNAPSHOT:
                asked.refusal = Refusal(packing.TOO_LARGE, Code.TOO_LARGE)
            elif asked.held > limits.FETCHED:
                cause = f"compressed, the run's remote definitions have more than the limit of {limits.FETCHED} bytes"
                asked.refusal = Refusal(cause, Code.TOO_LARGE)
        if asked.refusal and asked.awaited:
            self._leave(asked)
            asked.wake()

    def _leave(self, asked: _Asked) -> None:
        while asked.awaited:
            question, (lookup, arrived) = asked.awaited.popitem()
            del asked.answers[question]
            self._lookups.leave(lookup, arrived)

    async def _parse(self, namespace: str, parse: Callable[[bytes], bytes], content: bytes) -> bytes:
        """Return a fetched file as JSON. A worker reads one that is costly."""
        with contextlib.suppress(effort.TooCostly), effort.Allowance(effort.IN_PLACE / 10).enforced():
            return parse(content)
        job = CheckInput(namespace, "reading it", None, parse, (content,))
        try:
            return (await self._workers.answer(job)).result()
        except Refusal as refusal:
            raise OutsideError(refusal.message) from None

    async def _look_up(self, question: RemoteQuestion[Any], logins: tuple[Login, ...]) -> Answer:
        """Ask the server. This is called when the lookup's turn has come, and only then does its timeout begin."""
        key, since = key_of(question, logins), time.monotonic()
        if cached := self._cached(question, key):  # fetched for another namespace while this waited for its turn
            return cached
        try:
            parse = functools.partial(self._parse, question.namespace)
            answer = await self._client.answer(question, logins, since, parse)
        except OutsideError as error:
            if time.monotonic() - since + CLOCK_GRAIN >= seconds(self._settings.timeout):
                raise _TimedOut(str(error)) from None
            raise
        except Exception as error:  # the run must end, and not be told the same for ever
            log.error("a %s lookup failed: %s", question.ref.resolver, origin(error))
            raise OutsideError(f"Baton failed to read it: {origin(error)}") from None
        if may_reuse(question.ref):
            # A credential can be revoked, and then what it fetched must run out too.
            is_public = not (logins or question.ref.has_login_in_url)
            self._cache.put(key, answer, lasting=question.ref.is_immutable and is_public)
        return answer

    def _cached(self, question: RemoteQuestion[Any], key: str) -> Answer | None:
        return self._cache.get(key) if may_reuse(question.ref) else None

    @functools.cached_property
    def _client(self) -> ResolverClient:
        """The resolvers' client, which is imported at first use to save the memory where no run is remote."""
        from baton.outside.resolvers.client import ResolverClient

        return ResolverClient(self._settings, self._network)
