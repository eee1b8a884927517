"""Who leads, decided by one Lease.

The election has a thread, an event loop and a connection to itself, so that no reconcile can delay a renewal. The times
written in the Lease are for people. A standby counts from the moment that it saw the Lease change, and a leader from
the moment that it sent its renewal, each on its own monotonic clock, so clocks need not agree.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from baton.api.base import Json
from baton.kube.client import VERSIONS, ApiError, Client, path

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Timings:
    duration: float = 6
    renew_deadline: float = 4
    retry_period: float = 1


class Election:
    """`leading`, `holder` and `term` may be read from any thread. The rest belongs to the election's loop."""

    def __init__(self, namespace: str, name: str, identity: str, timings: Timings) -> None:
        self.namespace, self.name, self.identity, self.timings = namespace, name, identity, timings
        self.holder, self.term = "", 0
        self.eligible = asyncio.Event()
        """Until this is set the replica only looks on, so that one with a cold cache never takes the Lease."""
        self._lease: Json | None = None
        self._expires = 0.0
        self._leads_until = 0.0

    def leading(self) -> bool:
        """Asked before every write. It needs no thread to have run, so it is right as a frozen process wakes."""
        return time.monotonic() < self._leads_until

    async def run(self, client: Client, changed: Callable[[Json | None], object]) -> None:
        """Calls `changed` with the Lease when a term begins, and None when it ends. Cancel it to release the Lease."""
        try:
            while True:
                await self._win(client)
                changed(self._lease)
                await self._keep(client)
                self._leads_until = 0
                changed(None)
        finally:
            self._leads_until = 0
            await self._release(client)

    async def _win(self, client: Client) -> None:
        complaint = ""
        while True:
            try:
                await self._read(client)
                if not self._vacant():
                    await self._follow(client)
                elif not self.eligible.is_set():
                    await self.eligible.wait()
                else:
                    await self._claim(client, self.term + 1)
                    return
                complaint = ""
            except ApiError as error:
                if error.code == 409:  # another replica was quicker
                    continue
                if error.message != complaint:
                    log.warning("cannot use the Lease %s/%s: %s", self.namespace, self.name, error.message)
                complaint = error.message
                await asyncio.sleep(max(self.timings.retry_period, error.retry_after))

    async def _follow(self, client: Client) -> None:
        """Watch until the Lease looks free. A watch that has died silently costs one read, and no takeover."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._expires - time.monotonic()) as timeout:
                async for event in client.watch("Lease", self.namespace, self.name):
                    if event["type"] == "ERROR":
                        break
                    self._see(None if event["type"] == "DELETED" else event["object"])
                    if self._vacant():
                        return
                    timeout.reschedule(asyncio.get_running_loop().time() + self._expires - time.monotonic())
                await asyncio.sleep(self.timings.retry_period)

    async def _keep(self, client: Client) -> None:
        term, stale, pause = self.term, False, self.timings.retry_period
        while True:
            await asyncio.sleep(min(pause, self._leads_until - time.monotonic()))
            if not self.leading():
                log.warning("the Lease was not renewed within %g s", self.timings.renew_deadline)
                return
            try:
                async with asyncio.timeout(self._leads_until - time.monotonic()):
                    if stale:
                        await self._read(client)
                    if self.holder != self.identity:
                        log.warning("the Lease has passed to %s", self.holder or "no one")
                        return
                    await self._claim(client, term)
                stale, pause = False, self.timings.retry_period
            except TimeoutError:
                pass
            except ApiError as error:  # a lost reply, or the Lease was edited or deleted
                stale, pause = True, self.timings.retry_period / (10 if error.code in (404, 409) else 2)

    async def _claim(self, client: Client, term: int) -> None:
        now, sent = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"), time.monotonic()
        spec = {
            "holderIdentity": self.identity,
            "leaseDurationSeconds": math.ceil(self.timings.duration),
            "leaseTransitions": term - 1,
            "renewTime": now,
        }
        await self._write(client, spec | ({} if self._lease and term == self.term else {"acquireTime": now}))
        self._leads_until = sent + self.timings.renew_deadline

    async def _release(self, client: Client) -> None:
        if self.holder != self.identity:
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.timings.renew_deadline):
                for _ in range(3):  # a renewal that was on its way may land after the read
                    with contextlib.suppress(ApiError):
                        await self._read(client)
                        if self._lease and self.holder == self.identity:
                            await self._write(client, {"holderIdentity": ""})
                            log.info("released the Lease")
                        return
        log.warning("could not release the Lease; it will expire")

    async def _read(self, client: Client) -> None:
        self._see(await client.get("Lease", self.namespace, self.name))

    async def _write(self, client: Client, spec: Json) -> None:
        if self._lease:
            lease = self._lease | {"spec": self._lease.get("spec", {}) | spec}
            self._see(await client.call("PUT", path("Lease", self.namespace, self.name), lease))
        else:
            head = {"apiVersion": VERSIONS["Lease"], "kind": "Lease"}
            metadata = {"namespace": self.namespace, "name": self.name}
            self._see(await client.create(head | {"metadata": metadata, "spec": spec}))

    def _see(self, lease: Json | None) -> None:
        """A deleted Lease still runs its time, since its holder does not know yet."""
        if lease and not (self._lease and self._lease.get("spec") == lease.get("spec")):
            spec = lease.get("spec", {})
            self.holder = spec.get("holderIdentity", "")
            self.term = spec.get("leaseTransitions", 0) + 1
            self._expires = time.monotonic() + spec.get("leaseDurationSeconds", self.timings.duration)
        self._lease = lease

    def _vacant(self) -> bool:
        return self.holder in ("", self.identity) or time.monotonic() >= self._expires
