"""What has been resolved, for later runs: in the operator's memory, or on the disk of whoever runs a command."""

from __future__ import annotations

import contextlib
import hashlib
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import pydantic
from cachetools import TLRUCache

from baton.api.base import seconds
from baton.api.remote_ref import RemoteRef
from baton.api.resolver_settings import CacheSettings
from baton.engine.questions import RemoteQuestion, Resolved, Source
from baton.outside.login import Login

Answer = Resolved | str
"""A definition or a pin."""
ENTRY_OVERHEAD = 1024


def key_of(question: RemoteQuestion[Any], logins: tuple[Login, ...]) -> str:
    """Return the key under which a question's answer is cached.

    The logins are part of the key, so that what one of them fetched is never served to anyone without it.
    """
    parts = type(question).__name__, question.ref.resolver, question.ref.model_dump(exclude={"cache"}), logins
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()


def may_reuse(ref: RemoteRef) -> bool:
    return ref.cache == "always" or (ref.cache == "auto" and ref.is_immutable)


class _Entry(NamedTuple):
    answer: Answer
    seconds: float


class MemoryCache:
    def __init__(self, settings: CacheSettings) -> None:
        self._ttl = seconds(settings.ttl)
        self._entries: TLRUCache[str, _Entry] = TLRUCache(
            settings.megabytes << 20, lambda _, entry, now: now + entry.seconds, getsizeof=_size
        )

    def get(self, key: str) -> Answer | None:
        entry = self._entries.get(key)
        return entry.answer if entry else None

    def put(self, key: str, answer: Answer, lasting: bool) -> None:
        entry = _Entry(answer, math.inf if lasting else self._ttl)
        if _size(entry) <= self._entries.maxsize:
            self._entries[key] = entry


def _size(entry: _Entry) -> int:
    answer = entry.answer
    if isinstance(answer, str):
        return ENTRY_OVERHEAD + len(answer)
    return ENTRY_OVERHEAD + answer.size + len(answer.source.uri) + len(answer.source.entry_point)


@dataclass(frozen=True)
class _OnDisk:
    """A definition as its file has it."""

    document: bytes
    source: Source


class DiskCache:
    """Keeps each answer in a file that only its owner can read. A disk that fails is a cache that misses."""

    def __init__(self, folder: Path, settings: CacheSettings) -> None:
        self._folder = folder
        self._most_bytes = settings.megabytes << 20
        self._format: pydantic.TypeAdapter[_OnDisk | str] = pydantic.TypeAdapter(_OnDisk | str)

    def get(self, key: str, not_before: float = 0) -> Answer | None:
        """Return the answer under a key, or None if there is none or it was written before `not_before`."""
        file = self._folder / key
        with contextlib.suppress(OSError, pydantic.ValidationError):
            if file.stat().st_mtime >= not_before:
                stored = self._format.validate_json(file.read_bytes())
                return stored if isinstance(stored, str) else Resolved.from_document(stored.document, stored.source)
        return None

    def put(self, key: str, answer: Answer) -> None:
        stored = answer if isinstance(answer, str) else _OnDisk(answer.document, answer.source)
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                file.write(self._format.dump_json(stored))
            Path(file.name).replace(self._folder / key)
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        files = {file: file.stat() for file in self._folder.iterdir()}
        size = 0
        for file in sorted(files, key=lambda each: files[each].st_mtime, reverse=True):
            size += files[file].st_size
            if size > self._most_bytes:
                file.unlink()
