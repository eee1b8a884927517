"""The operator's picture of the cluster.

Watches, lists and the replies to our own writes all feed it, in any order. The newest resourceVersion wins, and a
deletion is remembered for a while, so that a reply which was slow to arrive cannot bring an object back.

Versions go backwards when etcd is restored. So a list also wins over all that was known before it was asked for.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from cachetools import TTLCache

from baton.api import folding, objects
from baton.api.base import Json
from baton.api.kinds import DEFINITION_KINDS, EXTERNAL_KINDS, RUN_KINDS, view
from baton.api.resources import Resource
from baton.api.runs import Run
from baton.cache import trimming
from baton.cache.definitions import WholeDefinitions
from baton.cache.parents import ParentIndex
from baton.definitions.families import Family, family
from baton.engine.groups import Groups
from baton.kube.queue import Key

Group = TypeVar("Group")
Value = TypeVar("Value")

TOMBSTONE_SECONDS = 120
"""For how long a deletion is remembered, which is longer than any request can take."""


@dataclass(slots=True)
class Entry:
    """An object in the cache, with what the cache has worked out about it."""

    item: Resource
    """As much of the object as `trimming.py` keeps."""
    parent: str = ""
    """The UID of a pod's TaskRun, or of any other child's PipelineRun."""
    foreign: bool = False
    """Whether it is another controller's run."""
    family: Family | None = None
    """The runs that it is counted with for pruning, if it is a finished run that has no parent."""
    serial: int = 0
    """The cache's serial just after this version was taken in."""
    weight: int = 0
    """For a definition: what the whole object counts as, in bytes."""

    @property
    def uid(self) -> str:
        return self.item.uid

    @property
    def namespace(self) -> str:
        return self.item.namespace

    @property
    def run(self) -> Run:
        """The item as a run, for an entry that is known to be one."""
        return Run.viewing(self.item)

    @property
    def is_open(self) -> bool:
        """Whether this run is Baton's and unfinished."""
        return not self.foreign and not self.item.has_ended

    @property
    def parent_key(self) -> Key:
        return Key(self.namespace, self.parent)


@dataclass(frozen=True)
class Known:
    """The resourceVersions that the cache knew before a list was asked for, by UID."""

    cached: Mapping[str, int]
    """The versions of the cached objects that the list covers."""
    deleted: Mapping[str, int]
    """The versions at which objects of any kind were deleted."""


Listener = Callable[[Entry | None, Entry | None, str], None]
"""Called with an entry before and after a change, and the UID of the run whose reconcile caused it, if any."""


def version(item: Resource) -> int:
    return int(item.resource_version)


def watched(item: Resource) -> bool:
    """Return whether a watch will report an object's deletion.

    Nothing else may enter the cache, or it would stay for ever.
    """
    if item.kind == "Pod":
        return item.label(objects.MANAGED) == "true"
    return item.kind in RUN_KINDS or item.kind in EXTERNAL_KINDS


class Cache:
    """Every watched object at its newest known version, indexed by UID, by name and by parent."""

    def __init__(self, managed_only: bool = False) -> None:
        self.listener: Listener = lambda old, new, cause: None
        self.on_deletion: Callable[[Entry, Resource], None] = lambda entry, whole: None
        """Called, before the listener, with the whole of an object as a watch says that it was when it was deleted."""
        self.groups = Groups()
        self.definitions = WholeDefinitions()
        self.serial = 0
        """A count of the versions that have been taken in."""
        self._managers = {objects.MANAGER} if managed_only else {objects.MANAGER, ""}
        self._entries: dict[str, Entry] = {}
        self._names: dict[tuple[str, str], dict[str, Entry]] = {}
        self._children: dict[Key, dict[str, Resource]] = {}
        self._departed: dict[Key, dict[str, Resource]] = {}
        self._parents = ParentIndex()
        self._tombstones: TTLCache[str, int] = TTLCache(math.inf, TOMBSTONE_SECONDS, lambda: time.monotonic())

    def entry(self, uid: str) -> Entry | None:
        return self._entries.get(uid)

    def get(self, uid: str) -> Resource | None:
        entry = self._entries.get(uid)
        return entry.item if entry else None

    def named(self, kind: str, namespace: str) -> Mapping[str, Entry]:
        return self._names.get((kind, namespace), {})

    def every(self, *kinds: str, where: Callable[[str], bool] = bool) -> Iterator[Entry]:
        """Yield the entries of some kinds in the namespaces that `where` accepts, without other controllers' runs."""
        for (kind, namespace), entries in self._names.items():
            if kind in kinds and where(namespace):
                yield from (entry for entry in entries.values() if not entry.foreign)

    def parent(self, entry: Entry) -> Entry | None:
        """Return the entry of a child's parent, if it is cached.

        An owner in another namespace is no owner, as for the garbage collector.
        """
        parent = self._entries.get(entry.parent)
        return parent if parent and parent.namespace == entry.namespace else None

    def children(self, run: Resource) -> Mapping[str, Resource]:
        """Return a run's cached children, by UID."""
        return self._children.get(Key.for_object(run), {})

    def departed(self, run: Resource) -> Mapping[str, Resource]:
        """Return, by UID, the last state of an unfinished run's children that have left the watch."""
        return self._departed.get(Key.for_object(run), {})

    def has_seen(self, uid: str, its_version: int) -> bool:
        """Return whether the cache has taken in this version of an object, or a later one."""
        known = self._entries.get(uid)
        return (version(known.item) if known else self._tombstones.get(uid, -1)) >= its_version

    def put(self, raw: Json, cause: str = "", written: bool = False) -> None:
        """Take in a version of an object, unless a newer one is known.

        What was `written` replaces its own version too, or a status that the server prunes is written for ever.
        """
        item = view(raw)
        old = self._entries.get(item.uid)
        replaces_itself = written and old is not None and version(old.item) == version(item)
        if self.has_seen(item.uid, version(item)) and not replaces_itself:
            return
        namesake = self.named(item.kind, item.namespace).get(item.name)
        if namesake and namesake is not old:  # one of the two has been deleted, and word of it is on its way
            if version(namesake.item) > version(item):
                return
            self.remove(namesake.item.raw)
        new = self._entry(item, old)
        if item.kind in DEFINITION_KINDS:
            new.weight = self.definitions.keep(item)
        self._store(new, old)
        if item.kind in RUN_KINDS and new.is_open:
            self._adopt_recorded(new)
        elif item.kind in RUN_KINDS and (old is None or old.is_open):
            self._let_go(new.run)
        self.listener(old, new, cause)

    def remove(self, raw: Json, as_of: int = 0, cause: str = "", is_final: bool = False) -> None:
        """Take in an object's deletion.

        `raw` is its last known state, and `as_of` a resourceVersion at which it was gone. `is_final` says that a watch
        has reported the deletion, so that `raw` is whole and nothing happened to the object after it.
        """
        item = view(raw)
        uid = item.uid
        old = self._entries.pop(uid, None)
        last = old if old and version(old.item) >= version(item) else self._entry(item, old)
        self._tombstones[uid] = max(as_of, version(last.item), self._tombstones.get(uid, 0))
        if old:
            _drop(self._names, (item.kind, item.namespace), item.name)
            _drop(self._children, old.parent_key, uid)
            self.definitions.forget(uid)
            if item.kind in RUN_KINDS:
                self.groups.update(old.run, gone=True)
            self._let_go(old.run)
        if (parent := self.parent(last)) and parent.is_open:
            departed = self._departed.setdefault(last.parent_key, {})
            departed[uid] = max(departed.get(uid, last.item), last.item, key=version)
        if is_final:
            self.on_deletion(last, item)
        self.listener(old or last, None, cause)

    def learn(self, uid: str, raw: Json | None, cause: str = "") -> None:
        """Take in a fresh read of the name that `uid` had."""
        fresh = view(raw) if raw else None
        is_same = fresh is not None and fresh.uid == uid
        if (cached := self.get(uid)) and not is_same:
            self.remove(cached.raw, cause=cause)
        if fresh and watched(fresh):
            self.put(fresh.raw, cause)

    def known(self, kind: str, namespace: str | None) -> Known:
        """Return the versions that are known of a kind, to give to `retract` once it has been listed."""
        cached = {entry.uid: version(entry.item) for entry in self._in_scope(kind, namespace)}
        return Known(cached, dict(self._tombstones.items()))

    def retract(self, raw: Json, before: Known) -> None:
        """Forget what is newer than a listed object, and yet was known before the list: etcd has lost it."""
        listed = view(raw)
        if self._tombstones.get(listed.uid, -1) == before.deleted.get(listed.uid):
            self._tombstones.pop(listed.uid, None)
        holder = self.named(listed.kind, listed.namespace).get(listed.name)
        if not holder or before.cached.get(holder.uid, 0) <= version(listed):
            return
        # Ended children were cut down as their run ended. It may not have now, and will then read them afresh.
        ended = [child for child in self.children(holder.item).values() if child.has_ended]
        for item in (holder.item, *ended):
            self.remove(item.raw)
            self._tombstones.pop(item.uid)

    def sweep(self, kind: str, namespace: str | None, listed: Collection[str], as_of: int) -> None:
        """Forget what a complete list lacks, unless it is newer than the list."""
        for item in self.lacking(kind, namespace, listed, as_of):
            self.remove(item.raw, as_of)

    def lacking(self, kind: str, namespace: str | None, listed: Collection[str], as_of: int) -> list[Resource]:
        """Return the cached objects that a complete list should have held, and does not.

        No namespace means all of them.
        """
        unlisted = (entry.item for entry in self._in_scope(kind, namespace) if entry.uid not in listed)
        return [item for item in unlisted if version(item) <= as_of]

    def forget_expired(self) -> None:
        self._tombstones.expire()

    def _in_scope(self, kind: str, namespace: str | None) -> Iterator[Entry]:
        for (its_kind, its_namespace), entries in self._names.items():
            if its_kind == kind and namespace in (None, its_namespace):
                yield from entries.values()

    def _entry(self, item: Resource, old: Entry | None) -> Entry:
        entry = Entry(item, self._parents.parent_of(item) or (old.parent if old else ""))
        is_run = item.kind in RUN_KINDS
        if is_run and (old.foreign if old else entry.run.managed_by not in self._managers):
            entry.foreign = True
        elif is_run and item.has_ended:
            entry.parent = self._parents.parent_of(item)  # a run that was parted from its parent is pruned by itself
            entry.family = None if entry.parent else (old and old.family) or family(entry.run)
        entry.item = view(self._worth_keeping(entry))
        return entry

    def _worth_keeping(self, entry: Entry) -> Json:
        item = entry.item
        if entry.foreign:
            return trimming.identity(item)
        if item.kind == "Pod":
            return trimming.pod(item, self._needed(entry))
        if item.kind in RUN_KINDS and item.has_ended:
            return trimming.finished_run(item, self._needed(entry))
        if item.kind in RUN_KINDS:
            return folding.folded(trimming.whole(item.raw))
        if item.kind in DEFINITION_KINDS:
            return trimming.definition(item)
        return trimming.external(item) if item.kind in EXTERNAL_KINDS else trimming.whole(item.raw)

    def _needed(self, child: Entry) -> bool:
        """Return whether a child's parent may yet read it. One that is not in the cache may be on its way."""
        parent = self.parent(child)
        return parent.is_open if parent else bool(child.parent)

    def _store(self, entry: Entry, old: Entry | None) -> None:
        item, uid = entry.item, entry.uid
        self.serial += 1
        entry.serial = self.serial
        self._entries[uid] = entry
        self._names.setdefault((item.kind, entry.namespace), {})[item.name] = entry
        if old and old.parent != entry.parent:
            _drop(self._children, old.parent_key, uid)
        if entry.parent:
            self._children.setdefault(entry.parent_key, {})[uid] = item
            _drop(self._departed, entry.parent_key, uid)
        if item.kind in RUN_KINDS and not entry.foreign:
            self.groups.update(entry.run)

    def _adopt_recorded(self, run: Entry) -> None:
        for key in self._parents.read(run.run):
            child = self._entries.get(key.uid)
            if not child or child.parent == run.uid or Key.for_object(child.item) != key:
                continue
            if not child.item.has_ended:  # or its outcome was not kept, and the parent must ask the API server
                self._store(Entry(child.item, run.uid, child.foreign), child)

    def _let_go(self, run: Run) -> None:
        """Drop what was kept only for a run that has now finished or gone."""
        self._parents.forget(run)
        self._departed.pop(Key.for_object(run), None)
        for uid in list(self.children(run)):
            child = self._entries[uid]
            child.item = view(self._worth_keeping(child))
            self._store(child, child)


def _drop(index: dict[Group, dict[str, Value]], group: Group, key: str) -> None:
    if (items := index.get(group)) and items.pop(key, None) and not items:
        del index[group]
