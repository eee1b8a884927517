"""What is wrong with a manifest, and where."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from baton.api import limits

Path = tuple[str | int, ...]
MESSAGE_LIMIT = 16_000


@dataclass(frozen=True)
class Fault:
    path: Path
    """From the root of the document, so that a tool can find its line."""
    message: str
    reason: str = ""
    """The reason that a run fails with, where Tekton has a particular one."""
    warning: bool = False
    source: str = ""
    """`Kind/name` of the document, when it is not the one being checked."""

    @property
    def field(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).lstrip(".")

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.source, self.field, self.message]))


class Failure(Exception):
    """An error that no retry would mend. It becomes a run's reason and message."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, clip(message, MESSAGE_LIMIT)


def errors(faults: Iterable[Fault]) -> list[Fault]:
    return [fault for fault in faults if not fault.warning]


def capped(faults: Iterable[Fault]) -> list[Fault]:
    """Stop looking once there are enough errors. Warnings cannot crowd them out."""
    found: dict[bool, dict[Fault, None]] = {False: {}, True: {}}
    for fault in faults:
        if len(found[fault.warning]) < limits.FAULTS:
            found[fault.warning][fault] = None
        elif not fault.warning:
            break
    return [*found[False], *found[True]]


def summary(faults: Iterable[Fault]) -> str:
    return clip("; ".join(dict.fromkeys(map(str, faults))), MESSAGE_LIMIT)


def refuse(faults: Iterable[Fault], reason: str) -> None:
    """Raise one failure that lists every fault, if there is any."""
    if found := errors(faults):
        raise Failure(found[0].reason or reason, summary(found))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text)} characters)"


def nearest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    folded = {candidate.lower(): candidate for candidate in valid}
    if close := difflib.get_close_matches(name[:100].lower(), folded, n=1, cutoff=0.5):
        return f'; did you mean "{folded[close[0]]}"?'
    return f"; valid: {', '.join(folded.values())}" if 0 < len(folded) <= 8 else ""


def duplicates(names: Iterable[tuple[Path, str]], what: str) -> Iterable[Fault]:
    seen = set()
    for path, name in names:
        if name and name in seen:
            yield Fault(path, f'{what} "{name}" appears more than once')
        seen.add(name)
