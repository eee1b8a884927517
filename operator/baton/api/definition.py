"""A Task, Pipeline or StepAction as a run's snapshot keeps it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import orjson

from baton.api import effort, folding
from baton.api.base import Json
from baton.api.memo import remembered
from baton.api.objects import compact, inherited
from baton.api.resources import Resource


@remembered(lambda text: effort.weight(text.encode()))
def _decoded(text: str, /) -> Json:
    """Return a spec that is kept as text. All the tasks that start together may want the same one."""
    return dict(orjson.loads(text))


@dataclass(frozen=True, slots=True)
class Definition:
    """A typed view of one entry of a snapshot's library. It wraps the stored JSON, so that is handed on unchanged."""

    fields: Json
    """The stored JSON, without the spec if that is in `spec_text`."""
    spec_text: str = ""
    """A spec of many small values is kept as text, since its model is at hand and it is seldom needed itself."""

    @classmethod
    def from_json(cls, stored: Json) -> Definition:
        """Return an entry of a library, in the form in which it is kept in memory."""
        if not folding.is_dense(text := effort.as_json(stored.get("spec"))):
            return cls(stored)
        return cls({key: value for key, value in stored.items() if key != "spec"}, text.decode())

    @property
    def raw(self) -> Json:
        """The whole of the stored JSON."""
        return self.fields | {"spec": self.spec} if self.spec_text else self.fields

    @classmethod
    def from_object(cls, item: Resource, source: Json, pins: Mapping[str, str]) -> Definition:
        """Return as much of an object as a snapshot keeps."""
        kept = {
            "name": item.name,
            "labels": inherited(item.labels),
            "annotations": inherited(item.annotations),
            "options": {key: value for key, value in item.annotations.items() if key.startswith("baton.dev/")},
            "source": source,
            "pins": dict(pins),
        }
        return cls(compact(kept) | {"spec": item.spec})

    @classmethod
    def from_name(cls, name: str, labels: Mapping[str, str]) -> Definition:
        """Return a stand-in that gives an inline spec a name and labels."""
        return cls({"name": name, "labels": labels})

    def as_carried(self) -> Definition:
        """Return the same definition, marked as one that came with its run."""
        return Definition(self.raw | {"carried": True})

    @property
    def name(self) -> str:
        return self.fields.get("name") or ""

    @property
    def labels(self) -> dict[str, str]:
        """The labels that runs and pods inherit."""
        return self.fields.get("labels") or {}

    @property
    def annotations(self) -> dict[str, str]:
        """The annotations that runs and pods inherit."""
        return self.fields.get("annotations") or {}

    @property
    def options(self) -> dict[str, str]:
        """Its `baton.dev/` annotations."""
        return self.fields.get("options") or {}

    @property
    def pins(self) -> dict[str, str]:
        """What each branch, tag or range that led to it meant when it was fetched."""
        return self.fields.get("pins") or {}

    @property
    def spec(self) -> Json:
        """The whole of its spec, to parse into a model, to compare or to digest."""
        spec: Json = _decoded(self.spec_text) if self.spec_text else self.fields["spec"]
        return spec

    @property
    def is_remote(self) -> bool:
        """Whether it was fetched from outside the cluster."""
        return "source" in self.fields

    @property
    def is_carried(self) -> bool:
        """Whether it came with its run, which `baton start` made from files."""
        return "carried" in self.fields

    @property
    def provenance(self) -> Json:
        """The field that says where it came from, for the status of a run or a step. Only a remote one has it."""
        return {"provenance": {"refSource": self.fields["source"]}} if self.is_remote else {}


INLINE = Definition({})
"""What stands for the definition of an inline spec, which has no name, no metadata and no entry in a library."""
DefinitionsByKey = dict[str, Definition]
"""A snapshot's library: definitions by the keys that their resolvers give them."""


def library_from_json(stored: Json) -> DefinitionsByKey:
    """Return the library that a snapshot has stored."""
    return {key: Definition.from_json(raw) for key, raw in stored.items()}


def library_as_json(library: DefinitionsByKey) -> Json:
    """Return a library as a snapshot stores it."""
    return {key: definition.raw for key, definition in library.items()}
