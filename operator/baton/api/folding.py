"""Keeping the bulky fields of a run as text while it is in the operator's cache.

Decoded JSON with many small values takes over ten times its bytes, and the garbage collector walks all of it while
every namespace waits. A plan reads these fields only as its run starts, so they are *folded*: moved out of the spec and
the status, and kept beside them as text. `Run.spec` unfolds its part, and a status gets its part back as it is written.
"""

from __future__ import annotations

import orjson

from baton.api import effort, limits
from baton.api.base import Json
from baton.api.objects import pick

BULKY = {
    "spec": ("pipelineSpec", "taskSpec", "params", "workspaces", "taskRunSpecs"),
    "status": ("pipelineSpec", "taskSpec"),
}
"""The fields that may be folded. The operator's plans never read those of the status."""
DENSE = 64 * limits.KIB
"""The weight of small values past which JSON is worth keeping as text."""
_KEY = "folded"


class _Folded(dict[str, dict[str, str]]):
    """The text of each folded field, under `spec` or `status`. Decoded JSON never has this type, so none is forged."""


def is_dense(text: bytes) -> bool:
    """Return whether JSON would take far more memory decoded than it does as text."""
    return effort.weight(text) > max(len(text), DENSE)


def folded(run: Json) -> Json:
    """Return a run with its bulky fields as text, if they are dense. What is folded already stays so."""
    for part, names in BULKY.items():
        bulky = pick(run.get(part), names)
        if bulky and is_dense(effort.as_json(bulky)):
            texts = texts_in(run, part) | {name: orjson.dumps(value).decode() for name, value in bulky.items()}
            rest = {name: value for name, value in run[part].items() if name not in bulky}
            run = run | {part: rest, _KEY: _Folded({each: texts_in(run, each) for each in BULKY} | {part: texts})}
    return run


def texts_in(run: Json, part: str) -> dict[str, str]:
    """Return the text of each field that is folded out of a run's `spec` or `status`."""
    texts = run.get(_KEY)
    return texts[part] if isinstance(texts, _Folded) else {}


def whole_part(run: Json, part: str) -> Json:
    """Return a run's `spec` or `status` with all its fields."""
    rest, texts = run.get(part) or {}, texts_in(run, part)
    return {name: orjson.loads(text) for name, text in texts.items()} | rest if texts else rest


def unfolded(run: Json) -> Json:
    """Return a run as the API server has it."""
    if not isinstance(run.get(_KEY), _Folded):
        return run
    parts = {part: whole_part(run, part) for part in BULKY if texts_in(run, part)}
    return {name: value for name, value in run.items() if name != _KEY} | parts


def status_to_send(run: Json, status: Json) -> Json:
    """Return the run's next status with the fields that are folded out of it, which orjson sends as they are."""
    return {name: orjson.Fragment(text) for name, text in texts_in(run, "status").items()} | status
