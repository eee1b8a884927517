"""Typed views of the objects that the API server stores.

A view wraps the decoded JSON and copies nothing, so it is cheap to make and cannot change what is stored. `raw` is for
the code that sends, stores or prints a whole object. Code that decides something asks the view instead.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Final, NamedTuple, Self

from baton.api.base import Json
from baton.api.objects import V1, compact, moment, timestamp
from baton.api.reasons import Reason


class Truth(enum.StrEnum):
    """The `status` of a condition."""

    TRUE = "True"
    FALSE = "False"
    UNKNOWN = "Unknown"


class Verdict(NamedTuple):
    """A condition that Baton is about to write."""

    status: Truth
    reason: Reason
    message: str

    @classmethod
    def running(cls, reason: Reason, message: str) -> Verdict:
        return cls(Truth.UNKNOWN, reason, message)

    @classmethod
    def succeeded(cls, reason: Reason, message: str) -> Verdict:
        return cls(Truth.TRUE, reason, message)

    @classmethod
    def failed(cls, reason: Reason, message: str) -> Verdict:
        return cls(Truth.FALSE, reason, message)

    @property
    def is_final(self) -> bool:
        return self.status is not Truth.UNKNOWN

    def written_into(self, status: Json, now: float, condition_type: str = "Succeeded") -> Json:
        """Return a copy of a status with this as its condition, and with its times if that ends a run."""
        old = Condition.first(status)
        since = old.changed_at if old.status == self.status else ""
        new = {"type": condition_type, "status": self.status.value, "reason": str(self.reason), "message": self.message}
        status = status | {"conditions": [compact(new | {"lastTransitionTime": since or timestamp(now)})]}
        if condition_type == "Succeeded" and self.is_final:
            status |= {"startTime": status.get("startTime") or timestamp(now), "completionTime": timestamp(now)}
        return compact(status)


class Condition:
    """One entry of `status.conditions`. One that has not been written reads as empty."""

    __slots__ = ("raw",)

    def __init__(self, raw: Json) -> None:
        self.raw = raw

    @classmethod
    def first(cls, status: Json) -> Condition:
        """Return the first condition of a status, which is the only one that Tekton's kinds have."""
        conditions = status.get("conditions")
        return cls(conditions[0] if conditions else {})

    @property
    def exists(self) -> bool:
        return bool(self.raw)

    @property
    def status(self) -> str:
        return str(self.raw.get("status", ""))

    @property
    def is_true(self) -> bool:
        return self.raw.get("status") == Truth.TRUE

    @property
    def is_false(self) -> bool:
        return self.raw.get("status") == Truth.FALSE

    @property
    def reason(self) -> str:
        """The reason as text, since another controller may write one that Baton does not know."""
        return self.raw.get("reason") or ""

    @property
    def message(self) -> str:
        return self.raw.get("message") or ""

    @property
    def changed_at(self) -> str:
        return self.raw.get("lastTransitionTime") or ""


class Owner(NamedTuple):
    kind: str
    name: str
    uid: str


class Resource:
    """An object of any kind. The fields that nearly every step reads are looked up once, as the view is made."""

    __slots__ = ("_metadata", "kind", "name", "namespace", "raw", "status", "uid")

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self._metadata: Json = raw.get("metadata") or {}
        self.kind: Final[str] = raw.get("kind") or ""
        self.name: Final[str] = self._metadata.get("name") or ""
        self.namespace: Final[str] = self._metadata.get("namespace") or ""
        self.uid: Final[str] = self._metadata.get("uid") or ""
        self.status: Final[Json] = raw.get("status") or {}
        """The whole of its status, to compare or to copy."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resource) and self.raw == other.raw

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.raw!r})"

    @classmethod
    def viewing(cls, other: Resource) -> Self:
        """Return this kind of view of an object whose kind the caller knows."""
        return other if isinstance(other, cls) else cls(other.raw)

    def with_status(self, status: Json) -> Self:
        """Return a view of what the object would be with another status."""
        return type(self)(self.raw | {"status": status})

    def fields_in_use(self) -> Json:
        """Return the fields beside its metadata that this view reads, which are all that a cache needs to keep."""
        return {key: value for key, value in self.raw.items() if key != "metadata"}

    @property
    def generate_name(self) -> str:
        return self._metadata.get("generateName") or ""

    @property
    def resource_version(self) -> str:
        return self._metadata.get("resourceVersion") or ""

    @property
    def generation(self) -> int:
        return self._metadata.get("generation") or 0

    @property
    def creation_timestamp(self) -> str:
        return self._metadata.get("creationTimestamp") or ""

    @property
    def created_at(self) -> float:
        """The time of its creation, in Unix seconds."""
        return moment(self.creation_timestamp)

    @property
    def labels(self) -> Mapping[str, str]:
        return self._metadata.get("labels") or {}

    @property
    def annotations(self) -> Mapping[str, str]:
        return self._metadata.get("annotations") or {}

    def label(self, key: str) -> str:
        return self.labels.get(key) or ""

    def annotation(self, key: str) -> str:
        return self.annotations.get(key) or ""

    @property
    def metadata(self) -> Json:
        """The whole of its metadata, to measure or to copy."""
        return self._metadata

    @property
    def spec(self) -> Json:
        """The whole of its spec, to parse into a model, to measure or to copy."""
        return self.raw.get("spec") or {}

    @property
    def condition(self) -> Condition:
        return Condition.first(self.status)

    @property
    def has_ended(self) -> bool:
        """Whether it is a run, a pod or another child whose work is over."""
        return False

    @property
    def is_deleting(self) -> bool:
        return "deletionTimestamp" in self._metadata

    @property
    def is_orphaning(self) -> bool:
        """Whether it is being deleted with `--cascade=orphan`, which asks for its children to be left as they are."""
        return self.is_deleting and "orphan" in self._metadata.get("finalizers", ())

    @property
    def owner_references(self) -> list[Json]:
        """The references as they are stored, to copy into a patch."""
        return self._metadata.get("ownerReferences") or []

    @property
    def owners(self) -> list[Owner]:
        return [Owner(each["kind"], each["name"], each["uid"]) for each in self.owner_references]

    def owner_references_without(self, owner: Resource) -> list[Json]:
        return [each for each in self.owner_references if each["uid"] != owner.uid]

    @property
    def controller(self) -> Owner | None:
        """The owner that controls it. See `Run.as_owner` for why a reference to a run may say that it does not."""
        for owner in self.owner_references:
            if owner.get("controller") or (owner.get("controller") is False and owner["apiVersion"] == V1):
                return Owner(owner["kind"], owner["name"], owner["uid"])
        return None

    def is_owned_by(self, owner: Resource) -> bool:
        return any(each["uid"] == owner.uid for each in self.owner_references)

    def controls(self, other: Resource) -> bool:
        owner = other.controller
        return owner is not None and owner.uid == self.uid
