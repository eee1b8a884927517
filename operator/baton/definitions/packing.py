"""A snapshot as it is stored: JSON, deflated, in base64."""

from __future__ import annotations

import base64
import json
import zlib

import orjson

from baton.api import effort, limits, pacing
from baton.api.base import Json
from baton.api.faults import Failure
from baton.api.memo import remembered
from baton.api.reasons import Reason

PIECE = 1024 * limits.KIB
TOO_LARGE = f"the run and its definitions have more than the limit of {limits.SNAPSHOT} bytes"


def check_size(total: int) -> None:
    """Raise a Failure if the definitions that have been read so far are more than a snapshot may hold."""
    if total > limits.SNAPSHOT:
        raise Failure(Reason.STATUS_TOO_LARGE, TOO_LARGE)


def pack(value: Json) -> str:
    text = orjson.dumps(value)
    if len(text) > limits.SNAPSHOT:
        message = f"the run and its definitions have {len(text)} bytes; the limit is {limits.SNAPSHOT}"
        raise Failure(Reason.STATUS_TOO_LARGE, message)
    return _deflated_once(effort.to_keep(text)) if len(text) <= limits.OBJECT else _deflated(text)


def _deflated(text: bytes, /) -> str:
    return base64.b64encode(zlib.compress(text)).decode()


_deflated_once = remembered(len)(_deflated)


def unpack(packed: str) -> Json:
    size, its_weight = _extent(packed)

    def decoded() -> Json:
        text = zlib.decompress(base64.b64decode(packed), bufsize=size)
        # orjson reserves twelve times the text, which for a large snapshot is more than a worker process may have.
        return dict(orjson.loads(text) if size <= 4 * PIECE else json.loads(text))

    return dict(pacing.in_turn(packed, its_weight / 100, decoded, its_weight))


def weight(packed: str) -> int:
    """Return what a parsed snapshot counts as where it is kept."""
    return _extent(packed)[1]


@remembered(len)
def _extent(packed: str) -> tuple[int, int]:
    """Return the bytes of a snapshot's JSON, and its weight, without holding it.

    Raise a Failure if the bytes are past the limit.
    """
    inflater, left, size, total = zlib.decompressobj(), base64.b64decode(packed), 0, 0
    while piece := inflater.decompress(left, PIECE):
        left, size, total = inflater.unconsumed_tail, size + len(piece), total + effort.weight(piece)
        if size > limits.SNAPSHOT:
            message = f"the stored snapshot unpacks to more than the limit of {limits.SNAPSHOT} bytes"
            raise Failure(Reason.STATUS_TOO_LARGE, message)
    return size, total
