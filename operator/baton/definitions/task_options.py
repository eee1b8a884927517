"""What Baton adds to a pipeline's task, and the annotations that spell it.

To add an option, give `TaskOptions` a field, and read it from `Callee.options` where it takes effect. If it names
other tasks, check those names in `check_task` of `pipelines/options.py`.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from baton.api import limits, yamlfile
from baton.api.base import AnyValue, Duration, Json, Model, Text, field, parse, required, seconds
from baton.api.faults import Fault, Path
from baton.api.memo import remembered
from baton.api.retry_rules import RetryRules

TASK, TASKS = "baton.dev/task", "baton.dev/tasks"
REUSE, NEVER_REUSE = "baton.dev/reuse", "baton.dev/never-reuse"
"""These two are short ways to write `reuse: never`."""
OWN = (TASK, REUSE)
"""The annotations that a Task, or the metadata of a taskSpec, may have."""
PATH: Path = ("metadata", "annotations")


def _hold(duration: str) -> str:
    if seconds(duration) > limits.HOLD:
        raise ValueError(f"a step may be held for at most {limits.HOLD // 3600}h")
    return duration


def _lock_name(text: str) -> str:
    if not text.strip() or len(text) > limits.REFERENCE:
        raise ValueError(f"a lock's name must have from 1 to {limits.REFERENCE} characters")
    return text


class Lock(Model):
    name: Annotated[Text, AfterValidator(_lock_name)] = required(
        "Tasks of a namespace that give the same name take turns. It may use params and results."
    )
    limit: int = field("How many may hold it at once.", 1, ge=1, le=10_000)


def _as_lock(value: Any) -> Any:
    """Return a lock that is given as a name alone in its full form."""
    if not isinstance(value, str | int | float):
        return value
    _lock_name(str(value))
    return {"name": value}


class TaskOptions(Model):
    locks: list[Annotated[Lock, BeforeValidator(_as_lock, json_schema_input_type=Lock | str)]] | None = field(
        "What the task must hold while it runs, each as a name or as a name and a limit. [] for none.",
        max_length=limits.LOCKS,
    )
    max_parallel: int | None = field("How many combinations of the task's matrix may run at once.", ge=1)
    undoes: list[Text] | None = field(
        "For a finally task: the tasks whose work it undoes, which a resumed run therefore runs again. [] for none."
    )
    retry: RetryRules | None = field(
        "Which failures are retried, how often and how. The first rule that matches decides. [] for no rules, not even "
        "the operator's."
    )
    result_defaults: dict[str, AnyValue] = field(
        "By the name of a result: what stands in when the task is skipped, or ends without writing it.", {}
    )
    hold_on_failure: Annotated[Duration, AfterValidator(_hold)] = field(
        "How long a step that fails is held, so that a person can get in. 0 for not at all.", "0"
    )
    mask_secrets: bool = field("Whether the values of Secrets are replaced by *** in the task's logs.", True)
    reuse: Literal["if-unchanged", "never", "despite-shared-volumes"] = field(
        "Whether a resumed run may reuse the task. With despite-shared-volumes it may, even if the task could write a "
        "volume that other runs can write too.",
        "if-unchanged",
    )


class Given(NamedTuple):
    """What the annotations of one object say. It holds only the options that are set and sound."""

    options: Json
    faults: list[Fault]


def layered(*layers: Json) -> TaskOptions:
    """Return a task's options. Of the layers that set one, the last wins."""
    return TaskOptions.model_validate({name: value for layer in layers for name, value in layer.items()})


@functools.cache
def unset() -> TaskOptions:
    """Return the options of a task that is given none, which all such tasks share."""
    return layered()


def read_own(annotations: Mapping[str, str]) -> Given:
    """Return the options that a Task, or the metadata of a taskSpec, gives itself."""
    options, faults = _read_task(annotations[TASK]) if TASK in annotations else Given({}, [])
    if REUSE not in annotations:
        return Given(options, faults)
    if annotations[REUSE] != "never":
        return Given(options, [*faults, Fault((*PATH, REUSE), f'must be "never"; for other values, use {TASK}')])
    return Given(options | {"reuse": "never"}, faults)


def read_by_task(annotations: Mapping[str, str]) -> Given:
    """Return the options that a Pipeline or a PipelineRun gives, by the name of the task."""
    by_task, faults = _read_tasks(annotations[TASKS]) if TASKS in annotations else Given({}, [])
    never = {name: by_task.get(name, {}) | {"reuse": "never"} for name in listed(annotations.get(NEVER_REUSE, ""))}
    return Given(by_task | never, faults)


def listed(names: str) -> list[str]:
    """Return the names in a text that has commas between them."""
    return [name.strip() for name in names.split(",")] if names else []


def read_yaml(text: str, path: Path) -> tuple[Any, list[Fault]]:
    """Return the value of an annotation that holds YAML, or None and the fault that keeps it from being read."""
    try:
        documents = [node.value for node in yamlfile.read(text) if node.value is not None]
    except yamlfile.Unreadable as error:
        return None, [Fault(path, f"line {error.line} of its value: {error.message}")]
    if len(documents) > 1:
        return None, [Fault(path, "must hold one YAML document")]
    return next(iter(documents), None), []


@remembered(len)
def _read_task(text: str) -> Given:
    value, faults = read_yaml(text, (*PATH, TASK))
    return Given({}, faults) if faults else _options(value, (*PATH, TASK))


@remembered(len)
def _read_tasks(text: str) -> Given:
    path = (*PATH, TASKS)
    value, faults = read_yaml(text, path)
    if value is None:
        return Given({}, faults)
    if not isinstance(value, dict):
        return Given({}, [Fault(path, "must give options by the name of the task, as in `build: {reuse: never}`")])
    if len(value) > limits.TASKS:
        return Given({}, [Fault(path, f"names {len(value)} tasks; the limit is {limits.TASKS}")])
    given = {name: _options(each, (*path, name)) for name, each in value.items()}
    faults = [fault for each in given.values() for fault in each.faults]
    return Given({name: each.options for name, each in given.items()}, faults)


def _options(value: Any, path: Path) -> Given:
    if not isinstance(value, dict | None):
        return Given({}, [Fault(path, "must be options, as in `{reuse: never}`")])
    options, faults = parse(TaskOptions, value or {}, path)
    return Given(options.model_dump(by_alias=True, exclude_unset=True) if options else {}, faults)
