"""Keeping work whose cost a user chooses off the operator's event loop.

Such work calls `spend` with a rough price before it begins. Within `Allowance.enforced`, the call that overdraws the
allowance raises `TooCostly`, and the job is then given to a worker process. So a price only decides where work is
done. What fails a run is the CPU time that the worker measures.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import orjson

IN_PLACE = 200_000
"""What one plan may spend in the operator's own process. A price is roughly a number of microseconds."""
BYTES_A_VALUE = 40


class TooCostly(BaseException):
    """Ends a job that has overdrawn its allowance. It is no `Exception`, so that the job cannot take it for a fault."""


@dataclass
class Allowance:
    """How much may still be spent."""

    left: float = IN_PLACE

    @contextlib.contextmanager
    def enforced(self) -> Iterator[None]:
        """Have `spend` draw on this allowance for the length of the block, which must not await."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


def is_metered() -> bool:
    """Return whether the caller is already part of a job that has an allowance."""
    return _current.get() is not None


def spend(price: float) -> None:
    """Draw on the allowance that is enforced, if one is. Raise `TooCostly` if that overdraws it."""
    if allowance := _current.get():
        allowance.left -= price
        if allowance.left < 0:
            raise TooCostly


def as_json(spec: Any) -> bytes:
    """Return a spec as JSON, to weigh it. One that is too deep for that weighs nothing, since parsing refuses it."""
    try:
        return orjson.dumps(spec)
    except orjson.JSONEncodeError:
        return b""


def to_keep(text: bytes) -> bytes:
    """Return a copy of what orjson has written. The original holds on to about eight times its length."""
    return bytes(memoryview(text))


def weight(text: bytes) -> int:
    """Return what JSON counts as once it is decoded: its bytes, or more if it has many small values and objects."""
    return max(len(text), BYTES_A_VALUE * (text.count(b",") + text.count(b'{"')))


def price_of_checking(text: bytes) -> float:
    """Return the price of parsing and checking a spec that is given as JSON."""
    return len(text) / 10 + 40 * (text.count(b'":') + text.count(b',"') + text.count(b"$(")) + 5 * text.count(b",")


def spend_on_checking(spec: Any) -> int:
    """Spend the price of parsing and checking a spec, and return its size as JSON."""
    text = as_json(spec)
    spend(price_of_checking(text))
    return len(text)
