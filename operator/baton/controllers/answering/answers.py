"""Answering a plan's questions and making its changes, on a cluster.

Each reply goes into the cache at once, so the next plan sees its own writes. The run that asks is not woken by them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, assert_never

from baton.api.base import Json
from baton.api.effort import as_json
from baton.api.kinds import DEFINITION_KINDS, RUN_KINDS, view
from baton.api.pods import Event
from baton.api.resources import Resource
from baton.cache import trimming
from baton.cache.store import Cache, watched
from baton.controllers.answering import capabilities
from baton.controllers.answering.images import Images
from baton.controllers.answering.places import Places
from baton.controllers.answering.reads import Reads
from baton.controllers.answering.resolutions import Resolutions
from baton.controllers.answering.room import LARGE_ROOMS, Room
from baton.controllers.answering.runner import Runners
from baton.controllers.answering.verification import read_verification
from baton.controllers.answering.workers import Workers
from baton.definitions import packing
from baton.engine.changes import Change, Patch
from baton.engine.questions import (
    CheckedAnswer,
    Compute,
    Create,
    Created,
    FetchDefinition,
    FindEntrypoint,
    FindRunner,
    Get,
    HasLivePods,
    HasNativeSidecars,
    ListEvents,
    ListLabelled,
    ListLimitRanges,
    ListPriorityClasses,
    ListWithLabel,
    PinReference,
    PriorityClass,
    Question,
    ReadLog,
    ReadVerification,
    RestoreMetadata,
    VouchesForAnswers,
    WhyUnserved,
)
from baton.engine.refusals import Code, Refusal
from baton.kube.client import Client, not_older_than, path
from baton.kube.errors import ApiError

LOG_BYTES = 16 << 20
NATIVE_SIDECARS = (1, 29)
"""The first Kubernetes that has them by default."""


@dataclass(frozen=True)
class Asker:
    kind: str
    uid: str
    wake: Callable[[], object]
    """To be called when a `Pending` answer is there."""
    room: Room


@dataclass(frozen=True)
class Answers:
    client: Client
    cache: Cache
    reads: Reads
    runners: Runners
    images: Images
    resolutions: Resolutions
    workers: Workers = field(default_factory=Workers)
    large_rooms: Places = field(default_factory=lambda: Places(LARGE_ROOMS))

    async def answer(self, asked: Question[Any], asker: Asker) -> CheckedAnswer:
        """Return the answer to a question. Raise a Refusal or an ApiError if there is none."""
        match question := asked.as_listed():
            case Get(kind) if kind in DEFINITION_KINDS:
                return question.answered(await self.definition(question, asker))
            case Get():
                return question.answered(await self._get(question, asker))
            case Compute():
                return question.answered(await self.workers.answer(question, asker.uid))
            case Create():
                return question.answered(await self._create(question, asker))
            case RestoreMetadata(kind, namespace, name):
                return question.answered(
                    self._keep(await self.client.patch(kind, namespace, name, question.body), asker)
                )
            case FindRunner():
                return question.answered(await self.runners.find(question))
            case HasNativeSidecars():
                return question.answered(await self.client.kubernetes_version() >= NATIVE_SIDECARS)
            case FindEntrypoint():
                return question.answered(self.images.entrypoint(question, asker.wake))
            case PinReference(namespace) | FetchDefinition(namespace):

                async def read(kind: str, name: str) -> Json | None:
                    return await self.client.get(kind, namespace, name)

                return question.looked_up(await self.resolutions.answer(question, asker.uid, read, asker.wake))
            case ReadVerification():
                return question.answered(await read_verification(self.client, question))
            case ListLimitRanges(namespace):
                return question.answered([entry.item for entry in self.cache.named("LimitRange", namespace).values()])
            case ListPriorityClasses():
                return question.answered(await self._priority_classes())
            case HasLivePods(namespace):
                pods = self.cache.named("Pod", namespace).values()
                return question.answered(not all(entry.item.has_ended for entry in pods))
            case ListEvents(namespace, uid):
                events = await self._list("Event", namespace, fieldSelector=f"involvedObject.uid={uid}")
                return question.answered([Event.viewing(each) for each in events])
            case ListLabelled(kind, namespace, label, value, after):
                age = not_older_than(after) if after and kind == asker.kind else {}
                return question.answered(await self._list(kind, namespace, labelSelector=f"{label}={value}", **age))
            case ListWithLabel(kind, namespace, label):
                unended = {"fieldSelector": "status.phase!=Succeeded,status.phase!=Failed"} if kind == "Pod" else {}
                return question.answered(await self._list(kind, namespace, labelSelector=label, **unended))
            case WhyUnserved():
                return question.answered(await capabilities.why_unserved(self.client, question))
            case VouchesForAnswers():
                return question.answered(await capabilities.vouches_for_answers(self.client, question))
            case ReadLog():
                return question.answered(await self._log(question))
            case _:
                assert_never(question)

    async def change(self, change: Change, asker: Asker) -> None:
        """Make a change on the cluster, and put the outcome in the cache.

        If the object has gone, been replaced or changed, the cache learns that instead.
        """
        address = change.kind, change.namespace, change.name
        try:
            if isinstance(change, Patch):
                reply = await self.client.patch(*address, change.body, change.subresource)
            else:
                reply = await self.client.delete(*address, change.uid, change.version)
        except ApiError as error:
            if not error.outdated:
                raise
            self.cache.learn(change.uid, await self.client.get(*address), asker.uid)
        else:
            self.cache.learn(change.uid, reply if reply["kind"] == change.kind else None, asker.uid)

    async def definition(self, question: Get, asker: Asker) -> Resource | None:
        """Return the whole of a definition, or None if there is none. Raise a Refusal if the asker has read too much.

        A run keeps what it reads, so it reads the API server's. A definition is checked again if need be.
        """
        entry = self.cache.named(question.kind, question.namespace).get(question.name)
        weight = entry.weight if entry else 0
        self.client.expect(question.kind, question.namespace, question.name, weight)
        await asker.room.expect(weight)
        if asker.room.is_full:
            raise Refusal(packing.TOO_LARGE, Code.TOO_LARGE)
        if asker.kind in RUN_KINDS:
            item = await self._get(question, asker)
        elif not (item := self.cache.definitions.get(entry.uid) if entry else None):
            raw = await self.client.get(question.kind, question.namespace, question.name)
            item = self._keep(raw, asker) if raw else None
        asker.room.charge(len(as_json(item.spec)) if item else 0)
        return item

    async def _get(self, question: Get, asker: Asker) -> Resource | None:
        item = await self.reads.get(question, asker.uid)
        return self._keep(item, asker) if item else None

    async def _create(self, question: Create, asker: Asker) -> Created:
        try:
            return Created(self._keep(await self.client.create(question.manifest), asker), True, question.manifest)
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise
        if existing := await self.client.get(question.kind, question.namespace, question.name):
            return Created(self._keep(existing, asker), False, question.manifest)
        raise Refusal(f'the {question.kind} "{question.name}" was still being deleted', Code.UNAVAILABLE)

    async def _list(self, kind: str, namespace: str, **selectors: str) -> list[Resource]:
        return [view(trimming.whole(item)) async for item in self.client.items(kind, namespace, **selectors)]

    async def _priority_classes(self) -> list[PriorityClass]:
        return [
            PriorityClass(each["metadata"]["name"], each["value"], each.get("globalDefault", False))
            async for each in self.client.items("PriorityClass", None)
        ]

    async def _log(self, question: ReadLog) -> str:
        where = path("Pod", question.namespace, question.pod) + "/log"
        query = {"container": question.container, "tailLines": str(question.lines), "limitBytes": str(LOG_BYTES)}
        try:
            text = await self.client.send("GET", where, query=query, accept="*/*")
        except ApiError as error:
            if error.code != 404:
                raise
            return ""
        return text.decode(errors="replace")

    def _keep(self, raw: Json, asker: Asker) -> Resource:
        item = view(trimming.whole(raw))
        if watched(item):
            self.cache.put(item.raw, asker.uid)
        return item
