"""Storing a status, and ending a run whose status cannot be stored."""

from __future__ import annotations

import time
from dataclasses import dataclass

from baton.api import folding, objects
from baton.api.base import Json
from baton.api.faults import clip
from baton.api.kinds import READY_KINDS, RUN_KINDS
from baton.api.reasons import Reason
from baton.api.resources import Verdict
from baton.api.runs import Run
from baton.cache.store import Cache
from baton.controllers.delivery.deliveries import Deliveries
from baton.controllers.reconciling.reporting import StatusReporter
from baton.engine.refusals import Code
from baton.kube.client import Client
from baton.kube.errors import ApiError


@dataclass(frozen=True)
class Statuses:
    """Writes statuses, and tells the cache, the reporter and the deliveries of each write."""

    client: Client
    cache: Cache
    report: StatusReporter
    deliveries: Deliveries

    async def write(self, item: Run, status: Json) -> None:
        """Store an object's status, unless the object has changed.

        If the object has changed, the cache learns that instead.
        """
        try:
            await self._put(item, status)
        except ApiError as error:
            if error.outdated:
                await self._refresh(item)
                return
            if not error.passing and error.code != 403:
                reason = Reason.STATUS_TOO_LARGE if error.refusal.code is Code.TOO_LARGE else Reason.INTERNAL_ERROR
                await self.fail(item, reason, f"the API server refused the status: {clip(error.message, 1000)}")
            raise

    async def fail(self, item: Run, reason: Reason, message: str) -> None:
        """End a run that can go no further, with as much of its stored status as the API server will take."""
        is_run = item.kind in RUN_KINDS
        if is_run and item.has_ended:
            return
        item = item.unfolded()
        stored = item.status
        least = objects.pick(stored, ("startTime", "podName"))
        least["annotations"] = objects.pick(stored.get("annotations"), [objects.FORMAT, objects.CHILDREN])
        condition = "Succeeded" if is_run else "Ready"
        for status in stored, least:
            failed = Verdict.failed(reason, message).written_into(status, time.time(), condition)
            try:
                if failed != stored:
                    await self._put(item, failed)
                return
            except ApiError as error:
                if error.passing or status is least:
                    raise

    async def _refresh(self, item: Run) -> None:
        fresh = await self.client.get(item.kind, item.namespace, item.name)
        self.cache.learn(item.uid, fresh, item.uid)
        if fresh and item.kind in READY_KINDS:
            self.cache.put(fresh)  # with no cause, so that it is checked again

    async def _put(self, item: Run, status: Json) -> None:
        uid = item.uid
        entry = self.cache.entry(uid)
        is_run, draft = item.kind in RUN_KINDS, item.with_status(status)
        if is_run and draft.has_ended and not item.has_ended:
            status = self.deliveries.with_owed(draft)
        reply = await self.client.put_status(item.raw, folding.status_to_send(item.raw, status))
        written = Run(reply).with_status(status)
        self.cache.put(written.raw, uid, written=True)
        self.report.written(item, written, is_top_level=not (entry and entry.parent))
        if is_run:
            self.deliveries.written(item, written)
