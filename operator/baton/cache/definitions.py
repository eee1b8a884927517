"""The whole of the definitions that changed or were used last, so that checking one seldom needs a request.

A cluster may hold far more of them than fits in memory, so the cache's entries have only their identity.
"""

from __future__ import annotations

import orjson
from cachetools import LRUCache

from baton.api import effort, limits
from baton.api.kinds import view
from baton.api.resources import Resource
from baton.cache import trimming

BUDGET = 16_384 * limits.KIB


class WholeDefinitions:
    """Keeps definitions up to a total size. It keeps them as JSON, since decoded they can take thirty times as much."""

    def __init__(self) -> None:
        self._texts: LRUCache[str, bytes] = LRUCache(BUDGET, getsizeof=len)

    def keep(self, item: Resource) -> int:
        """Keep a version of a definition in place of any other, and return its weight."""
        self.forget(item.uid)
        text = effort.as_json(trimming.whole(item.raw))
        if 0 < len(text) <= BUDGET:
            self._texts[item.uid] = effort.to_keep(text)
        return effort.weight(text)

    def forget(self, uid: str) -> None:
        self._texts.pop(uid, None)

    def get(self, uid: str) -> Resource | None:
        """Return the version of a definition that the cache's entry has, or None if it is no longer kept."""
        text = self._texts.get(uid)
        return view(orjson.loads(text)) if text else None
