"""What a status write tells the outside: a log line, metrics, and Events at a run's start and end."""

from __future__ import annotations

import logging

from baton.api import objects
from baton.api.base import Json
from baton.controllers import logs, metrics
from baton.kube import slim
from baton.kube.cache import owner_of
from baton.kube.events import Events

log = logging.getLogger(__name__)


def outcome(condition: Json) -> str:
    reason = condition.get("reason", "")
    if condition["status"] == "True":
        return "succeeded"
    return "cancelled" if "Cancelled" in reason else "timeout" if "Timeout" in reason else "failed"


def written(old: Json, new: Json, events: Events) -> None:
    kind, status, condition = new["kind"], new["status"], objects.condition(new)
    reason, top = condition.get("reason", ""), not owner_of(new)
    ended = kind in slim.RUNS and objects.finished(new) and not objects.finished(old)
    if reason != objects.condition(old).get("reason", ""):
        # A pipeline's tasks would drown everything else, so only their failures are worth a line by default.
        level = logging.INFO if top or condition.get("status") == "False" else logging.DEBUG
        if log.isEnabledFor(level):
            log.log(level, "%s%s", "ended: " if ended else "", reason, extra=logs.about(new))
    if top and "startTime" in status and "startTime" not in objects.status_of(old):
        events.post(new, "Started", f"The {kind} has started")
    if not ended:
        return
    metrics.RUNS.labels(kind, outcome(condition)).inc()
    if "startTime" in status and "completionTime" in status:
        length = objects.moment(status["completionTime"]) - objects.moment(status["startTime"])
        metrics.RUN_DURATION.labels(kind).observe(length)
    for task in status.get("skippedTasks", ()):
        metrics.SKIPPED.labels(task["reason"]).inc()
    if top:  # Events are often copied to a log store, so they quote no message either
        failed = condition["status"] == "False"
        events.post(new, "Failed" if failed else "Succeeded", f"The {kind} has ended: {reason}", warning=failed)
