"""Specs as models, parsed once however many runs have them."""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, cast

import orjson

from baton.api import effort, limits, pacing
from baton.api.base import Json, M, Model, nested_models, parse
from baton.api.faults import Fault
from baton.api.memo import remembered
from baton.definitions import task_options

PARSING_SHARE = 0.25
"""About how much of the work of checking a spec goes into parsing it."""
LARGE = 512 * limits.KIB
"""The model of a larger spec shares its strings with the spec, and is kept only for as long as it is in use."""

PIECE = pacing.SLICE / 4
"""A plan parses a spec of a higher price in pieces, between which it can pause."""

_in_use: weakref.WeakValueDictionary[Hashable, Model] = weakref.WeakValueDictionary()
"""The specs that some snapshot still has, by their digests, for other snapshots to share."""


def _price(text: bytes) -> float:
    return PARSING_SHARE * effort.price_of_checking(text)


def _shared(model: type[Model], text: bytes, decoded: Callable[[], Any]) -> tuple[Any, list[Fault]]:
    key = model, hashlib.sha256(text).digest()
    if shared := _in_use.get(key):
        return shared, []
    spec, faults = pacing.in_turn(key, _price(text), lambda: parse(model, decoded()))
    if spec and not faults:
        _in_use[key] = spec
    return spec, faults


@remembered(lambda model, text: effort.weight(text))
def _parsed(model: type[Model], text: bytes, /) -> tuple[Any, list[Fault]]:
    return _shared(model, text, lambda: orjson.loads(text))


def parsed(model: type[M], raw: Any) -> tuple[M | None, list[Fault]]:
    """Return what `parse` does. It is remembered, so the model is shared and must not be changed."""
    try:
        text = orjson.dumps(raw)
    except orjson.JSONEncodeError:  # nested too deep, which `parse` reports
        return parse(model, raw)
    spec, faults = _parsed_with_text(model, raw, text)
    return spec, list(faults)


def _parsed_with_text(model: type[M], raw: Any, text: bytes) -> tuple[M | None, list[Fault]]:
    return _parsed(model, effort.to_keep(text)) if len(text) <= LARGE else _shared(model, text, lambda: raw)


def trusted(model: type[M], raw: Any) -> M:
    """Return the model of a spec from a snapshot, which was checked before it was stored."""
    text = orjson.dumps(raw)
    if pacing.may_pause() and _price(text) > PIECE:
        key = "trusted", model, hashlib.sha256(text).digest()
        _in_use[key] = whole = _in_use.get(key) or _in_pieces(model, raw, key)
        return cast(M, whole)
    spec = _parsed_with_text(model, raw, text)[0]
    assert spec is not None
    return spec


def _in_pieces(model: type[Model], raw: Any, key: Hashable) -> Any:
    """Return the model of a checked object, or the models of a list of them. No piece is parsed twice under one key."""

    def put_together() -> Any:
        price = _price(orjson.dumps(raw))
        if isinstance(raw, list) and price > PIECE:
            if half := len(raw) // 2:
                return _in_pieces(model, raw[:half], (key, 0)) + _in_pieces(model, raw[half:], (key, 1))
            return [_in_pieces(model, each, (key, 0)) for each in raw]
        fields = raw | _nested_in_pieces(model, raw, key) if isinstance(raw, dict) and price > PIECE else raw
        pacing.spend(min(price, PIECE))
        return [parse(model, each)[0] for each in raw] if isinstance(raw, list) else parse(model, fields)[0]

    return pacing.in_turn(key, 0, put_together)


def _nested_in_pieces(model: type[Model], raw: Json, key: Hashable) -> Json:
    """Return those fields of an object that hold models, parsed."""
    inner = nested_models(model)
    return {
        name: _in_pieces(inner[name.lower()], value, (key, name))
        for name, value in raw.items()
        if isinstance(value, dict | list) and name.lower() in inner
    }


def refuse_annotations(annotations: Mapping[str, str] | None, kind: str, is_task: bool = False) -> Iterator[Fault]:
    """Yield a fault for each `baton.dev/` annotation, but for the sound options of a Task or a taskSpec."""
    allowed = task_options.OWN if is_task else ()
    for key in annotations or ():
        if key.startswith("baton.dev/") and key not in allowed:
            exceptions = f" but {' and '.join(allowed)}" if allowed else ""
            yield Fault(("metadata", "annotations", key), f"a {kind} takes no baton.dev/ annotations{exceptions}")
    if is_task and annotations:
        yield from task_options.read_own(annotations).faults
