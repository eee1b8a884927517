"""What a task runs, in the terms that every kind of child shares."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from baton.api.base import Json, Value
from baton.api.pipeline import PipelineSpec, PipelineTask
from baton.api.task import StepActionSpec, TaskSpec
from baton.definitions.task_options import TaskOptions, unset
from baton.engine.state import Stored


@dataclass(slots=True)
class CalleeEntry(Stored):
    """What a snapshot stores of one task, from which its kind makes the `Callee`. A kind leaves the rest unset."""

    task: str | None = None
    """The key of the Task in the snapshot's library."""
    actions: dict[str, str] | None = None
    """The key of each StepAction, by the index of its step."""
    pipeline: str | None = None
    """The key of the child Pipeline."""
    tasks: dict[str, CalleeEntry] | None = None
    """The entries of the child pipeline's own tasks."""
    names_approvers: bool = field(default=False, metadata={"alias": "restricted"})
    """Whether an approval limits who may answer."""


CalleeEntries = dict[str, CalleeEntry]
"""The entries of a pipeline's tasks by name. A task with nothing to store has none."""


@dataclass(frozen=True)
class Callee:
    """What a task runs: a Task, a child pipeline, or what stands for the definition of another kind."""

    spec: TaskSpec
    """The params, workspaces and results. Only a Task's spec has steps."""
    key: str = ""
    """The key of the definition in the snapshot's library, or "" if there is none."""
    entry: CalleeEntry = field(default_factory=CalleeEntry)
    """What the snapshot stores of the task."""
    action_keys: dict[str, str] = field(default_factory=dict)
    actions: dict[int, StepActionSpec] = field(default_factory=dict)
    pipeline: PipelineSpec | None = None
    """The spec of a child pipeline."""
    inner: Mapping[str, Callee] = field(default_factory=dict)
    """What each of a child pipeline's own tasks runs."""
    has_any_result: bool = False
    """Whether it may give results that it does not declare."""
    is_reusable: bool = True
    """Whether its kind lets a resumed run take over its outcome."""
    options: TaskOptions = field(default_factory=unset)
    """The task's own options, under those that its Pipeline and its run give it."""
    own_options: frozenset[str] = frozenset()
    """The names of the options that the task gives itself, and that nothing overrides."""

    @property
    def names_its_locks(self) -> bool:
        """Whether the names of its locks were written in the task, and so refer to its own params."""
        return "locks" in self.own_options

    @property
    def result_defaults(self) -> dict[str, Value]:
        """What stands in for each result that is not written. The task's options lie over its declarations."""
        return self.spec.result_defaults() | self.options.result_defaults

    @functools.cached_property
    def defaults_from_options(self) -> Json:
        """The defaults that options give, here and in the tasks inside it. Unlike the others, they are in no spec."""
        inner = {f"{name}/": found for name, each in self.inner.items() if (found := each.defaults_from_options)}
        return self.options.result_defaults | inner

    @functools.cached_property
    def keys(self) -> list[str]:
        """The keys of all the definitions that it uses, at any depth."""
        inner = [key for callee in self.inner.values() for key in callee.keys]
        return [key for key in (self.key, *self.action_keys.values(), *dict.fromkeys(inner)) if key]

    @functools.cached_property
    def size(self) -> int:
        """How many runs one call makes, as far as that is known before it starts."""
        return 1 + (total_size(self.pipeline, self.inner) if self.pipeline else 0)


def total_size(spec: PipelineSpec, callees: Mapping[str, Callee]) -> int:
    """Return how many runs a pipeline makes, as far as that is known before it starts."""
    return sum(_copies(task) * (callees[task.name].size if task.name in callees else 1) for task in spec.all_tasks())


def _copies(task: PipelineTask) -> int:
    if not task.matrix:
        return 1
    if not task.matrix.params:
        return len(task.matrix.include) or 1
    return math.prod(len(param.value) for param in task.matrix.params if isinstance(param.value, list))


class Nested(NamedTuple):
    """A task at any depth of child pipelines."""

    name: str
    """The task's name, after those of the child pipelines around it: `deploy/sign-off`."""
    task: PipelineTask
    callee: Callee


def every_task(spec: PipelineSpec, callees: Mapping[str, Callee], prefix: str = "") -> Iterator[Nested]:
    """Yield each task of a pipeline and of its child pipelines, if its definition is at hand."""
    for task in spec.all_tasks():
        if callee := callees.get(task.name):
            yield Nested(prefix + task.name, task, callee)
            if callee.pipeline:
                yield from every_task(callee.pipeline, callee.inner, f"{prefix}{task.name}/")
