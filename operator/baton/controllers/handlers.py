"""kopf lists and watches; its handlers only feed the cache.

Change handlers, timers and daemons would keep state on users' objects, so only `on.event` is used.
"""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections.abc import Callable, Sequence
from typing import Any

import aiohttp
import kopf
from kopf._core.reactor.inventory import ResourceMemories, ResourceMemory
from yarl import URL

from baton.api import objects
from baton.controllers.feed import Feed, Scope
from baton.kube.cache import Cache
from baton.kube.client import PAGE, VERSIONS, Access, ApiError, Client, path

log = logging.getLogger(__name__)

FOR_RUNS = ("PipelineRun", "TaskRun", "Pod", "StepAction", "ServiceAccount", "LimitRange")


class Watches:
    def __init__(self, access: Access, client: Client, cache: Cache, kinds: Sequence[str], namespaces: Sequence[str]):
        self._access, self._client = access, client
        self._kinds, self._namespaces = kinds, namespaces
        self._scopes: list[Scope] = [(kind, each) for kind in kinds for each in (*namespaces,) or (None,)]
        self._feed = Feed(cache, {URL(access.server + path(*scope)).path: scope for scope in self._scopes})
        self.whole = self._feed.whole

    async def run(self, started: Callable[[], object]) -> None:
        """kopf stops at a watch error that it does not know. The cache is still good then, so it is started again."""
        while True:
            await self._wait_for_kinds()
            async with self._access.session(response_class=self._feed.response_class()) as session:
                tasks = await kopf.spawn_tasks(
                    registry=self._registry(session),
                    settings=_settings(),
                    memories=_NoMemories(),
                    standalone=True,
                    clusterwide=not self._namespaces,
                    namespaces=self._namespaces,
                )
                try:
                    started()
                    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    for task in tasks:
                        task.cancel()
                    await asyncio.gather(*tasks, return_exceptions=True)
            log.warning("the watches broke, and will start again")
            await asyncio.sleep(1)

    async def _wait_for_kinds(self) -> None:
        """kopf looks for a kind once, and would never watch one that it missed."""
        complaint = ""
        for kind, namespace in self._scopes:
            while True:
                try:
                    await self._client.call("GET", path(kind, namespace), query={"limit": 1})
                    break
                except ApiError as error:
                    cause = "its CRD is not installed" if error.code == 404 else error.message
                    if cause != complaint:
                        log.warning("waiting to list %ss: %s", kind, cause)
                    complaint = cause
                    await asyncio.sleep(max(1, error.retry_after))

    def _registry(self, session: aiohttp.ClientSession) -> kopf.OperatorRegistry:
        registry = kopf.OperatorRegistry()

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            return kopf.AiohttpSession(server=self._access.server, aiohttp_session=session)

        async def changed(event: kopf.RawEvent, **_: Any) -> None:
            item: Any = event["object"]
            self._feed.take(event["type"], item)

        for kind in self._kinds:
            group, _, version = VERSIONS.get(kind, "v1").rpartition("/")
            kopf.on.event(group, version, f"{kind.lower()}s", id=kind, registry=registry)(changed)
        return registry


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.process.ultimate_exiting_timeout = None
    settings.watching.label_selectors["", "v1", "pods"] = f"{objects.MANAGED}=true"
    settings.watching.chunk_size = PAGE
    settings.watching.server_timeout, settings.watching.client_timeout = 30, 35
    settings.networking.request_timeout, settings.networking.connect_timeout = 60, 5
    settings.networking.error_backoffs = itertools.repeat(1)
    settings.queueing.idle_timeout = 0.5
    settings.queueing.exit_timeout = 0.1
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.persistence.progress_storage = kopf.MultiProgressStorage([])
    return settings


class _NoDiffBase(kopf.DiffBaseStorage):
    """kopf would copy each object twice for every event, for change handlers that do not exist."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


class _NoMemories(ResourceMemories):
    """kopf would keep a record of each object until it saw the deletion, which after a lost watch is never."""

    async def recall(self, *_: Any, **__: Any) -> ResourceMemory:
        return ResourceMemory()
