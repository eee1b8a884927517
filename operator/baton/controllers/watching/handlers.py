"""kopf's handlers, which receive Pipelines, PipelineRuns, Tasks and StepActions and have them reconciled.

A handler puts its object in the cache, which queues it and whatever else the change concerns. Change handlers, timers
and daemons would keep state on users' objects, and would run on standbys too, so only `on.event` is used.

kopf stops as a whole when one of its watches fails, as it does at an object that is nested deeper than Python's decoder
goes. Any user can store one. So each scope has a kopf of its own, and the plain watch stands in while that is down.
"""

from __future__ import annotations

import asyncio
import contextlib
import enum
import logging
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import aiohttp
import kopf

from baton.api.base import Json
from baton.api.kinds import DEFINITION_KINDS, kind_named
from baton.api.resources import Resource
from baton.cache.deferred import Deferred
from baton.cache.store import Cache, version
from baton.cache.watch import PATIENCE, PERIOD, Scope, Watch, take
from baton.controllers.serving import metrics
from baton.kube import replies
from baton.kube.access import Access
from baton.kube.client import Client, path
from baton.kube.errors import ApiError

log = logging.getLogger(__name__)

KINDS = ("PipelineRun", "Pipeline", "Task", "StepAction")
LONGEST_START = 120
"""How long kopf may take to list a scope and open its watch."""
LONGEST_PAUSE = 60
"""How long the plain watch stands in, at most, before kopf is tried again."""
IDENTITY: Any = "baton"
"""What kopf calls itself. It would make an identity from the user's name, and an arbitrary UID has none."""


class Break(enum.Enum):
    """Why kopf's watch does not hold. The value is for the log."""

    TOO_DEEP = "an object is nested too deep"
    BEHIND = "it has missed a change"
    LOST = "a request failed or ended early"


@dataclass(frozen=True)
class WatchRequest:
    """A request of kopf's for the changes after `position`, which the API server has accepted."""

    position: int
    sent_at: float


class KopfWatch(Watch):
    """A scope whose changes come through kopf's handler, and through the plain watch only while kopf is down."""

    def __init__(
        self,
        cache: Cache,
        client: Client,
        scope: Scope,
        leads: Callable[[str], bool],
        deferred: Deferred,
        access: Access,
        kopf_started: Callable[[], object],
    ) -> None:
        super().__init__(cache, client, scope, leads, deferred)
        self._access = access
        self._kopf_started = kopf_started
        self._pause = 0.0
        self._last_event = 0
        self._complaint: Break | None = None
        self._holding = metrics.KOPF_WATCHES.labels(scope.kind)
        self._received = metrics.KOPF_EVENTS.labels(scope.kind)

    def _handle(self, event: kopf.RawEvent) -> None:
        """Take in one of kopf's events, which has the object reconciled if this replica leads its namespace."""
        item: Json = replies.stored_object(dict(event["object"]), self.scope.kind)
        self._received.inc()
        if event["type"] is not None:  # or it is from kopf's list, which says nothing of its watch
            self._heard = time.monotonic()
            self._last_event = max(self._last_event, version(Resource(item)))
        if self.scope.is_cached:
            take(self._cache, item, deleted=event["type"] == "DELETED")

    async def _follow(self) -> None:
        """Hand the scope to kopf whenever it can have it, until the scope must be listed again."""
        stand_in = asyncio.create_task(super()._follow())
        try:
            while True:
                await asyncio.wait([stand_in], timeout=self._pause)
                if stand_in.done():
                    return stand_in.result()
                self._pause = min(2 * self._pause or 1, LONGEST_PAUSE)
                if self._is_in_doubt:  # kopf's list would hide that watches are silent
                    continue
                async with Kopf(self._access, self.scope, self._handle).running(self._kopf_started) as running:
                    outcome = await self._hand_over(running, stand_in)
                    if isinstance(outcome, Break):
                        self._complain(outcome)
                        continue
                    stand_in.cancel()
                    with self._holding.track_inprogress():
                        self._complain(cause := await self._supervise(running, outcome))
                if cause is Break.LOST:  # the server may have been restored
                    return None
                stand_in = asyncio.create_task(super()._follow())
        finally:
            stand_in.cancel()

    async def _hand_over(self, running: Kopf, stand_in: asyncio.Task[None]) -> WatchRequest | Break:
        """Return kopf's first watch request, once the cache holds every change from before it.

        kopf's list does not say what was deleted, so the stand-in goes on until a later list agrees with the cache.
        """
        stand_in.add_done_callback(give_up := running.give_up)
        try:
            first = await running.next_request(LONGEST_START) or Break.LOST
            if isinstance(first, Break):
                return first
            if not await self._catches_up():
                return Break.BEHIND
            return Break.LOST if stand_in.done() else first
        except ApiError:
            return Break.LOST
        finally:
            stand_in.remove_done_callback(give_up)

    async def _supervise(self, running: Kopf, request: WatchRequest) -> Break:
        """Hold kopf's watch to the plain one's signs of life, period by period, and return why it ended."""
        self._position = max(self._position, request.position)
        while True:
            deadline = max(request.sent_at, self._heard) + PERIOD + PATIENCE
            if deadline <= time.monotonic():
                return Break.LOST
            following = await running.next_request(deadline - time.monotonic())
            if following is None:
                continue
            if isinstance(following, Break):
                return following
            if following.sent_at < request.sent_at + PERIOD - 1:
                return Break.LOST
            self._position = max(self._position, following.position)
            try:
                if following.position == request.position and not await self._has_missed_nothing():
                    return Break.BEHIND
            except ApiError:
                return Break.LOST
            if following.position == request.position or following.position > self._last_event:  # by a bookmark
                self._heard = time.monotonic()
            request, self._pause, self._complaint = following, 0, None

    def _complain(self, cause: Break) -> None:
        if cause is not self._complaint:
            message = "kopf's watch of %ss does not hold, since %s; the plain watch stands in"
            log.warning(message, self.scope.kind, cause.value, extra={"namespace": self.scope.namespace or ""})
        self._complaint = cause


class Kopf:
    """One start of kopf, for one scope.

    kopf tells a handler nothing of its watch: not that it is open, has ended or was replaced by a list. It does take
    an HTTP session from its caller, and the requests on that session tell all of those.
    """

    def __init__(self, access: Access, scope: Scope, handle: Callable[[kopf.RawEvent], object]) -> None:
        self._access = access
        self._scope = scope
        self._handle = handle
        self._news: asyncio.Queue[WatchRequest | Break] = asyncio.Queue()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._has_watched = False

    async def next_request(self, seconds: float) -> WatchRequest | Break | None:
        """Return kopf's next watch request, or why there will be none, or None after so many seconds."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._news.get()
        return None

    def give_up(self, *_: object) -> None:
        self._news.put_nowait(Break.LOST)

    @contextlib.asynccontextmanager
    async def running(self, started: Callable[[], object]) -> AsyncIterator[Kopf]:
        """Run kopf for the length of the block. No handler is called after it."""
        namespace = self._scope.namespace
        async with self._access.session(trace_configs=[self._tracing()]) as session:
            session.headers["User-Agent"] = "baton-kopf"
            tasks = await kopf.spawn_tasks(
                registry=self._registry(session),
                settings=_settings(self._scope.kind),
                standalone=True,
                identity=IDENTITY,
                clusterwide=not namespace,
                namespaces=[namespace] if namespace else [],
            )
            try:
                started()
                for task in tasks:
                    task.add_done_callback(self._stopped)
                self._tasks.update(tasks)
                yield self
            finally:
                while self._tasks:
                    stopping, self._tasks = self._tasks, set()
                    for task in stopping:
                        task.cancel()
                    await asyncio.gather(*stopping, return_exceptions=True)

    def _registry(self, session: aiohttp.ClientSession) -> kopf.OperatorRegistry:
        registry, kind = kopf.OperatorRegistry(), self._scope.kind
        group, _, api_version = kind_named(kind).api_version.partition("/")

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            return kopf.AiohttpSession(server=self._access.server, aiohttp_session=session)

        @kopf.on.event(group, api_version, f"{kind.lower()}s", registry=registry)
        async def reconcile(event: kopf.RawEvent, **_: Any) -> None:
            try:
                self._handle(event)
            except ApiError:
                self.give_up()
            # Let the reconcile start ahead of kopf's bookkeeping: one turn to leave the queue, and one to begin.
            await asyncio.sleep(0)
            await asyncio.sleep(0)

        return registry

    def _stopped(self, task: asyncio.Task[Any]) -> None:
        is_too_deep = not task.cancelled() and isinstance(task.exception(), RecursionError)
        self._news.put_nowait(Break.TOO_DEEP if is_too_deep else Break.LOST)

    def _tracing(self) -> aiohttp.TraceConfig:
        async def sent(_: object, context: SimpleNamespace, __: object) -> None:
            context.sent_at = time.monotonic()
            if task := asyncio.current_task():  # kopf does not end the tasks of its discovery when one of them fails
                self._tasks.add(task)

        async def answered(_: object, context: SimpleNamespace, reply: aiohttp.TraceRequestEndParams) -> None:
            if not reply.url.path.endswith(path(self._scope.kind, self._scope.namespace)):
                return
            is_watch, position = "watch" in reply.url.query, reply.url.query.get("resourceVersion", "")
            if reply.response.status == 200 and is_watch and position.isdecimal():
                self._has_watched = True
                self._news.put_nowait(WatchRequest(int(position), context.sent_at))
            elif reply.response.status != 200 or is_watch or self._has_watched:
                self.give_up()

        async def failed(*_: object) -> None:
            self.give_up()

        async def redirected(*_: object) -> None:
            raise aiohttp.ClientConnectionError("a redirect would take the credentials to another server")

        tracing = aiohttp.TraceConfig()
        tracing.on_request_start.append(sent)
        tracing.on_request_end.append(answered)
        tracing.on_request_exception.append(failed)
        tracing.on_request_redirect.append(redirected)
        return tracing


def _settings(kind: str) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True  # which would need the right to watch CRDs and namespaces
    settings.process.ultimate_exiting_timeout = None
    settings.watching.chunk_size = kind_named(kind).page_size
    # kopf holds each object for this long after its last event, and can list hundreds of definitions a second.
    settings.queueing.idle_timeout = 0.05 if kind in DEFINITION_KINDS else 0.5
    settings.watching.server_timeout = PERIOD
    settings.networking.request_timeout = 60
    settings.networking.connect_timeout = 5
    settings.networking.error_backoffs = ()
    # kopf removes its finalizer wherever no handler needs it, and the default one may be another operator's.
    settings.persistence.finalizer = "baton.dev/never-set"
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.persistence.progress_storage = kopf.MultiProgressStorage([])
    return settings


class _NoDiffBase(kopf.DiffBaseStorage):
    """A storage that keeps no earlier version of an object.

    kopf would copy each object for change handlers that do not exist, and drop the event of one too deep to copy.
    """

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None
