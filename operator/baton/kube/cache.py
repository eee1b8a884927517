"""The operator's picture of the cluster.

Watches, lists and the replies to our own writes all feed it, in any order. The newest resourceVersion wins, and a
deletion is remembered for a while, so that a reply which was slow to arrive cannot bring an object back.
"""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TypeVar

from baton.api import objects
from baton.api.base import Json
from baton.kube import slim

K = TypeVar("K")

TOMBSTONE_SECONDS = 120
"""Longer than any request can take."""
OWNERS = {"Pod": "TaskRun", "TaskRun": "PipelineRun"}

Listener = Callable[[Json | None, Json | None, str], None]
"""Called with an object before and after a change, and the UID of the run whose reconcile caused it, if any."""


def version(item: Json) -> int:
    return int(item["metadata"]["resourceVersion"])


def owner_of(item: Json) -> str:
    """The UID of a pod's TaskRun or of a TaskRun's PipelineRun, or nothing."""
    owner = objects.controller_of(item)
    return str(owner["uid"]) if owner and owner["kind"] == OWNERS.get(item["kind"]) else ""


class Cache:
    def __init__(self, managed_only: bool = False) -> None:
        self.listener: Listener = lambda old, new, cause: None
        self._managers = {objects.MANAGER} if managed_only else {objects.MANAGER, "", None}
        self._items: dict[str, Json] = {}
        self._names: dict[tuple[str, str], dict[str, Json]] = {}
        self._children: dict[str, dict[str, Json]] = {}
        self._unfinished: dict[str, dict[str, Json]] = {}
        self._tombstones: OrderedDict[str, tuple[int, float]] = OrderedDict()

    def get(self, uid: str) -> Json | None:
        return self._items.get(uid)

    def named(self, kind: str, namespace: str) -> Mapping[str, Json]:
        return self._names.get((kind, namespace), {})

    def every(self, *kinds: str) -> Iterator[Json]:
        """Other controllers' runs are left out."""
        for (kind, _), items in self._names.items():
            if kind in kinds:
                yield from (item for item in items.values() if "foreign" not in item)

    def parent(self, item: Json) -> Json | None:
        """An owner in another namespace is no owner, as for the garbage collector."""
        owner = self._items.get(owner_of(item))
        return owner if owner and owner["metadata"]["namespace"] == item["metadata"]["namespace"] else None

    def children(self, run: Json) -> Mapping[str, Json]:
        """By UID. A child that has gone stays, with `gone: True`, while its owner is unfinished."""
        metadata = run["metadata"]
        return self._children.get(f"{metadata['namespace']}/{metadata['uid']}", {})

    def unfinished_pipeline_runs(self, namespace: str) -> list[Json]:
        return list(self._unfinished.get(namespace, {}).values())

    def put(self, item: Json, cause: str = "", written: bool = False) -> None:
        """What was `written` replaces its own version too, or a status that the server prunes is written for ever."""
        uid, new_version = item["metadata"]["uid"], version(item)
        old = self._items.get(uid)
        if old is None:
            if uid in self._tombstones and new_version <= self._tombstones[uid][0]:
                return
        elif new_version < version(old) or (new_version == version(old) and not written):
            return
        namesake = self.named(item["kind"], item["metadata"]["namespace"]).get(item["metadata"]["name"])
        if namesake and namesake is not old:  # one of the two has been deleted, and word of it is on its way
            if version(namesake) > new_version:
                return
            self.remove(namesake)
        new = self._slim(item)
        if old and owner_of(old) != owner_of(new):
            self._disown(old)
        self._store(new)
        if new["kind"] in slim.RUNS and not is_open(new) and (old is None or is_open(old)):
            self._settle(new)
        self.listener(old, new, cause)

    def remove(self, item: Json, as_of: int = 0, cause: str = "") -> None:
        """`item` is its last known state, and `as_of` a resourceVersion at which it was gone."""
        metadata = item["metadata"]
        uid = metadata["uid"]
        old = self._items.pop(uid, None)
        last = old if old and version(old) >= version(item) else item
        self._bury(uid, max(as_of, version(last)))
        if old:
            _drop(self._names, (old["kind"], metadata["namespace"]), metadata["name"])
            _drop(self._unfinished, metadata["namespace"], uid)
            self._disown(old)
            self._settle(old)
        owner = self.parent(last)
        if owner and is_open(owner):
            known = self.children(owner).get(uid)
            if not known or version(known) < version(last):
                self._children.setdefault(_brood(last), {})[uid] = self._slim(last) | {"gone": True}
        self.listener(old or item, None, cause)

    def learn(self, uid: str, fresh: Json | None, cause: str = "") -> None:
        """Take in a fresh read of the name that `uid` had."""
        if (cached := self._items.get(uid)) and not (fresh and fresh["metadata"]["uid"] == uid):
            self.remove(cached, cause=cause)
        if fresh and watched(fresh):
            self.put(fresh, cause)

    def sweep(self, kind: str, namespace: str | None, listed: Collection[str], as_of: int) -> None:
        """Forget what a complete list lacks, unless it is newer than the list. No namespace means all of them."""
        scopes = [items for key, items in self._names.items() if key[0] == kind and namespace in (None, key[1])]
        for item in [item for items in scopes for item in items.values() if item["metadata"]["uid"] not in listed]:
            if version(item) <= as_of:
                self.remove(item, as_of)

    def _slim(self, item: Json) -> Json:
        kind = item["kind"]
        if kind == "Pod":
            return slim.pod(item, self._needed(item))
        if kind not in slim.RUNS:
            return slim.whole(item)
        if "foreign" in item or ("family" not in item and item.get("spec", {}).get("managedBy") not in self._managers):
            return slim.foreign(item)
        return slim.finished_run(item, self._needed(item)) if objects.finished(item) else slim.whole(item)

    def _needed(self, child: Json) -> bool:
        """Whether its owner may yet read it. One that is not in the cache may be on its way."""
        owner = self.parent(child)
        return is_open(owner) if owner else bool(owner_of(child))

    def _store(self, item: Json) -> None:
        metadata = item["metadata"]
        uid, namespace = metadata["uid"], metadata["namespace"]
        self._items[uid] = self._names.setdefault((item["kind"], namespace), {})[metadata["name"]] = item
        if owner_of(item):
            self._children.setdefault(_brood(item), {})[uid] = item
        if item["kind"] == "PipelineRun":
            if is_open(item):
                self._unfinished.setdefault(namespace, {})[uid] = item
            else:
                _drop(self._unfinished, namespace, uid)

    def _disown(self, child: Json) -> None:
        _drop(self._children, _brood(child), child["metadata"]["uid"])

    def _settle(self, run: Json) -> None:
        """Let go of what was kept for a run that has now finished or gone."""
        for child in list(self.children(run).values()):
            if child.get("gone"):
                self._disown(child)
            else:
                self._store(self._slim(child))

    def _bury(self, uid: str, as_of: int) -> None:
        now = time.monotonic()
        self._tombstones[uid] = max(as_of, self._tombstones.pop(uid, (0, 0))[0]), now
        while next(iter(self._tombstones.values()))[1] < now - TOMBSTONE_SECONDS:
            self._tombstones.popitem(last=False)


def is_open(run: Json) -> bool:
    """Whether it is Baton's and unfinished."""
    return "foreign" not in run and not objects.finished(run)


def watched(item: Json) -> bool:
    """Whether a watch will report its end. Nothing else may enter the cache, or it would stay for ever."""
    if item["kind"] == "Pod":
        return (item["metadata"].get("labels") or {}).get(objects.MANAGED) == "true"
    return item["kind"] in slim.RUNS


def _brood(child: Json) -> str:
    """The namespace is part of the key, so that no one can plant a child under another namespace's run."""
    return f"{child['metadata']['namespace']}/{owner_of(child)}"


def _drop(index: dict[K, dict[str, Json]], group: K, key: str) -> None:
    if (items := index.get(group)) and items.pop(key, None) and not items:
        del index[group]
