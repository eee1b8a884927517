"""CloudEvents, with Tekton's types and bodies, in binary mode."""

from __future__ import annotations

import time
import uuid
from datetime import UTC, datetime
from http import HTTPStatus

import aiohttp
import orjson
from cachetools import TTLCache
from cloudevents.core.bindings.http import HTTPMessage, to_binary_event
from cloudevents.core.v1.event import CloudEvent
from yarl import URL

from baton.api import limits, v1beta1
from baton.api.reasons import Reason
from baton.api.runs import Run
from baton.outside.destination import Destination, Undelivered
from baton.outside.http import tls_context
from baton.proxies import proxy_for
from baton.views.links import link

SECONDS = 10
BACKLOG, BACKLOG_SECONDS = 8192 * limits.KIB, 60
"""Of the events before a run's end, how many bytes wait for the sink, and for how long."""
ABOUT_ONE_EVENT = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
BODY_KEYS = {"PipelineRun": "pipelineRun", "TaskRun": "taskRun"}

Waiting = dict[str, HTTPMessage]
"""One run's events, by stage. A later one of the same stage replaces the earlier."""


def stages(old: Run, new: Run) -> list[str]:
    """Return the stages before its end that a run has reached with this write."""
    reached = []
    if not old.condition.exists:
        reached.append("queued")
    if new.start_time and not old.start_time:
        reached.append("started")
    reason = new.condition.reason
    if not new.has_ended and reason != old.condition.reason:
        reached.append("running" if reason == Reason.RUNNING else "unknown")
    return reached


def message(run: Run, stage: str, occasion: str, at: float, ui_url: str | None = None) -> HTTPMessage:
    """Return the CloudEvent for a run's stage. The ID follows from the run and the occasion."""
    kind = run.kind
    attributes = {
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{run.uid}/{occasion}")),
        "type": f"dev.tekton.event.{kind.lower()}.{stage}.v1",
        "source": f"/apis/tekton.dev/v1/namespaces/{run.namespace}/{kind}/{run.name}",
        "subject": run.name,
        "time": datetime.fromtimestamp(at, UTC),
        "datacontenttype": "application/json",
    }
    if ui_url:
        attributes["batonurl"] = link(ui_url, run)
    body = {BODY_KEYS[kind]: v1beta1.spelt(run.unfolded().raw)}
    return to_binary_event(CloudEvent(attributes, orjson.dumps(body)))


def _weight(waiting: Waiting) -> int:
    return min(sum(len(each.body) for each in waiting.values()), BACKLOG)


class Sink(Destination):
    """The destination that is sent a CloudEvent at each stage of a run."""

    name = "events"
    outlasts_outages = True

    def __init__(self, url: str, ca_file: str | None, ui_url: str | None = None) -> None:
        self._url, self._ui_url = url, ui_url
        self._waiting: TTLCache[str, Waiting] = TTLCache(BACKLOG, BACKLOG_SECONDS, getsizeof=_weight)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=tls_context(ca_file)),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=SECONDS),
            proxy=proxy_for(URL(url)),
        )

    def note(self, old: Run, new: Run) -> bool:
        if not (reached := stages(old, new)):
            return False
        uid, version = new.uid, new.resource_version
        waiting = {stage: each for stage, each in self._waiting.get(uid, {}).items() if stage not in reached}
        for stage in reached:
            run = old if stage == "queued" else new
            waiting[stage] = message(run, stage, f"{stage}/{version}", time.time(), self._ui_url)
        self._waiting[uid] = waiting
        return True

    async def catch_up(self, uid: str) -> None:
        for each in self._waiting.pop(uid, {}).values():
            await self._post(each)

    async def deliver(self, run: Run) -> None:
        stage = "successful" if run.condition.is_true else "failed"
        await self._post(message(run, stage, "end", run.ended_at, self._ui_url))

    async def _post(self, event: HTTPMessage) -> None:
        try:
            async with self._session.post(
                self._url, headers=event.headers, data=event.body, allow_redirects=False
            ) as reply:
                status = reply.status
        except (aiohttp.ClientError, OSError) as error:
            raise Undelivered(f"the sink did not answer: {type(error).__name__}") from None
        if not 200 <= status < 300:
            raise Undelivered(f"the sink answered HTTP {status}", only_this=status in ABOUT_ONE_EVENT)

    async def close(self) -> None:
        await self._session.close()
