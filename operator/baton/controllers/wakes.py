"""Which objects a change concerns. Waking too few hangs a run, and waking too many is most of an operator's cost."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from baton.api import objects
from baton.api.base import Json
from baton.kube import slim
from baton.kube.cache import Cache, is_open
from baton.kube.queue import Key

DEFINITIONS = ("Pipeline", "Task")

Name = tuple[str, str, str]
"""Kind, namespace and name."""


def key_of(item: Json) -> Key:
    return Key(item["metadata"]["namespace"], item["metadata"]["uid"])


class Wakes:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._read: dict[str, Collection[Name]] = {}
        self._readers: dict[Name, set[str]] = {}

    def wanted(self, item: Json) -> bool:
        """Whether there can be anything to plan. A finished run only tidies up after its children."""
        if item["kind"] in DEFINITIONS or is_open(item):
            return True
        return "foreign" not in item and any(
            not child.get("gone") and not (slim.ended(child) and objects.is_recorded(item, child))
            for child in self._cache.children(item).values()
        )

    def depends(self, uid: str, names: Collection[Name]) -> None:
        """Note what a Pipeline's or Task's check has read, in place of what it read before."""
        for name in self._read.pop(uid, ()):
            self._readers[name].remove(uid)
            if not self._readers[name]:
                del self._readers[name]
        if names:
            self._read[uid] = set(names)
        for name in names:
            self._readers.setdefault(name, set()).add(uid)

    def concerned(self, old: Json | None, new: Json | None) -> Iterator[Json]:
        item = new or old
        assert item
        kind, cache = item["kind"], self._cache
        if new and kind in slim.RUNS + DEFINITIONS:
            yield new
        if kind == "Pod" or (kind == "TaskRun" and _outward(old) != _outward(new)):
            if parent := cache.parent(item):
                yield parent
        elif kind == "PipelineRun":
            over = not new or objects.finished(new)
            yield from (
                child for child in cache.children(item).values() if is_open(child) and (over or not child.get("status"))
            )
            if (groups := {_group(old), _group(new)} - {None}) and _stake(old) != _stake(new):
                others = cache.unfinished_pipeline_runs(item["metadata"]["namespace"])
                yield from (run for run in others if _group(run) in groups)
        elif kind in (*DEFINITIONS, "StepAction") and _edition(old) != _edition(new):
            metadata = item["metadata"]
            if not new:
                self.depends(metadata["uid"], ())
            readers = self._readers.get((kind, metadata["namespace"], metadata["name"]), ())
            yield from filter(None, map(cache.get, readers))


def _outward(task_run: Json | None) -> object:
    """As much of a TaskRun as its PipelineRun acts on."""
    return task_run and (
        objects.finished(task_run),
        objects.stored(task_run, objects.WAITING),
        objects.deleting(task_run),
    )


def _group(run: Json | None) -> str | None:
    return (run["metadata"].get("labels") or {}).get(objects.GROUP) if run else None


def _stake(run: Json | None) -> object:
    return run and (objects.finished(run), objects.stored(run, objects.CLAIM), _group(run))


def _edition(item: Json | None) -> object:
    return item and item["metadata"].get("generation", 0)
