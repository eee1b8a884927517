"""Answers that are shared while they are being fetched, and kept for a few seconds afterwards."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    def __init__(self, seconds: float, failure_seconds: float = 0) -> None:
        self._seconds, self._failure_seconds = seconds, failure_seconds
        self._answers: dict[Hashable, asyncio.Future[T]] = {}

    def get(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
        """Cancelling the future that this returns does not disturb the others who wait."""
        if key not in self._answers:
            self._answers[key] = asyncio.ensure_future(fetch())
            self._answers[key].add_done_callback(lambda answer: self._expire(key, answer))
        return asyncio.shield(self._answers[key])

    def _expire(self, key: Hashable, answer: asyncio.Future[T]) -> None:
        seconds = self._failure_seconds if answer.cancelled() or answer.exception() else self._seconds
        asyncio.get_running_loop().call_later(seconds, self._answers.pop, key)
