"""Requests and limits. Steps run one at a time but the scheduler adds them up, so a task's request is shared out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction

from baton.api.base import Json
from baton.api.faults import Failure
from baton.api.task import ContainerSpec

QUANTITY = re.compile(r"\+?(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:([eE][+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE])?)")
UNITS = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)},
    **{f"{unit}i": Fraction(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}
SHARED = ("cpu", "memory", "ephemeral-storage")


def _amount(quantity: object) -> Fraction:
    if not (match := QUANTITY.fullmatch(str(quantity))):
        raise Failure("TaskRunValidationFailed", f'computeResources: "{quantity}" is not a quantity such as 500m')
    return Fraction(match[1] + (match[2] or "")) * UNITS[match[3] or ""]


def _text(resource: str, amount: Fraction) -> str:
    if resource == "cpu":
        return f"{int(amount * 1000)}m"
    return str(int(amount)) if amount % UNITS["Mi"] or not amount else f"{amount // UNITS['Mi']}Mi"


def _part(resources: Json | None, key: str) -> Json:
    part = (resources or {}).get(key) or {}
    if not isinstance(part, dict):
        raise Failure("TaskRunValidationFailed", f"computeResources.{key}: must be an object")
    return part


def overridden(own: Json | None, name: str, specs: Sequence[ContainerSpec] | None) -> Json:
    own = own or {}
    for spec in specs or ():
        if spec.name == name and (new := spec.compute_resources):
            own = own | new | {key: _part(own, key) | _part(new, key) for key in ("requests", "limits")}
    return own


def share(task: Json, steps: int) -> Json:
    """One step's part of what the task as a whole asks for. A limit with no request would imply a whole one."""
    wanted = _part(task, "limits") | _part(task, "requests")
    requests = {key: _text(key, _amount(value) / steps) if key in SHARED else value for key, value in wanted.items()}
    return task | {"requests": requests}


def within_ranges(resources: Json, ranges: Sequence[Json], steps: int, shared: bool) -> Json:
    """Give a step its part of the namespace's default request, where Kubernetes would give it the whole."""
    rules = [rule for each in ranges for rule in each["spec"].get("limits") or () if rule.get("type") == "Container"]
    requests = dict(_part(resources, "requests"))
    for key in SHARED if rules else ():
        floor = max(_amount(_part(rule, "min").get(key, 0)) for rule in rules)
        defaults = [_amount(rule["defaultRequest"][key]) for rule in rules if key in _part(rule, "defaultRequest")]
        if key in requests and shared:
            requests[key] = _text(key, max(_amount(requests[key]), floor))
        elif key not in requests and defaults:
            request, limit = max(min(defaults) / steps, floor), _part(resources, "limits").get(key)
            requests[key] = _text(key, request if limit is None else min(request, _amount(limit)))
    return resources | {"requests": requests} if requests else resources
