"""The labels and annotations by which Pipelines-as-Code knows the runs that it reports to a git host.

It takes every PipelineRun that has them for the run of a commit's check. So a child pipeline must not have them,
although its pods should, and a copy of a run must not say that its end has been reported.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

import pydantic

from baton.api.base import Json
from baton.api.resources import Resource

GROUP = "pipelinesascode.tekton.dev"
PREFIX = f"{GROUP}/"
MANAGED_BY = "app.kubernetes.io/managed-by"
STATE = f"{PREFIX}state"
"""A label and an annotation. Nothing more is reported of a run whose state is `completed` or `failed`."""
OF_A_CHECK = (f"{PREFIX}repository", f"{PREFIX}sha", f"{PREFIX}original-prname")
"""The labels that runs have in common if they are reported in the same check of the same commit."""
STARTED, QUEUED = "started", "queued"
START_REPORTED, LOG_URL = f"{PREFIX}scm-reporting-plr-started", f"{PREFIX}log-url"
EXECUTION_ORDER = f"{PREFIX}execution-order"
"""The runs to put in the queue of a Repository that has a concurrency limit, each as NAMESPACE/NAME."""
GIT_SECRET = f"{PREFIX}git-auth-secret"
"""The Secret that was made for the run. Pruning the run deletes it by this name, whoever else owns it."""
GIT_SECRET_PREFIX = "pac-gitauth-"
SHARED_GIT_SECRET = "baton.dev/git-auth-secret"
"""Takes the place of that annotation on a run and its copies, so that the Secret stays until the last of them goes."""
SET_ASIDE = "baton.dev/for-tasks"
"""An annotation on a child pipeline: the labels and annotations that it hands to its tasks but must not have itself."""


class Marks(pydantic.BaseModel):
    """Some labels and annotations."""

    labels: dict[str, str] = pydantic.Field(default_factory=dict)
    annotations: dict[str, str] = pydantic.Field(default_factory=dict)


def is_reported(run: Resource) -> bool:
    """Return whether a run is one that Pipelines-as-Code reports on, or is a part of one at any depth."""
    return bool(run.label(STATE) or set_aside_on(run).labels.get(STATE))


def is_check(run: Resource) -> bool:
    """Return whether a run is the PipelineRun whose outcome Pipelines-as-Code gives to a commit's check."""
    return run.kind == "PipelineRun" and bool(run.label(STATE))


def set_aside_on(run: Resource) -> Marks:
    """Return what a child pipeline hands to its tasks besides its own labels and annotations."""
    if text := run.annotation(SET_ASIDE):
        with contextlib.suppress(pydantic.ValidationError):
            return Marks.model_validate_json(text)
    return Marks()


def for_child_pipeline(labels: Mapping[str, str], annotations: Mapping[str, str]) -> tuple[Json, Json]:
    """Return a child pipeline's labels and annotations, with those that say whose run it is set aside."""
    aside = Marks(labels=_of_ownership(labels), annotations=_of_ownership(annotations))
    note = {SET_ASIDE: aside.model_dump_json()} if aside.labels or aside.annotations else {}
    return _without(labels, aside.labels), _without(annotations, aside.annotations) | note


def _of_ownership(entries: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in entries.items() if key.startswith(PREFIX) or key == MANAGED_BY}


def _without(entries: Mapping[str, str], others: Mapping[str, str]) -> Json:
    return {key: value for key, value in entries.items() if key not in others}
