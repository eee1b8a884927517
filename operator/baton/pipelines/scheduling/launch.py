"""Making the children of a task that is to start. That starts nothing: each waits until its parent has recorded it."""

from __future__ import annotations

import functools

from baton.api import pacing
from baton.api.base import Json
from baton.api.effort import as_json
from baton.api.faults import Failure
from baton.api.limits import LAUNCHED
from baton.api.objects import child_name, compact, digest
from baton.api.reasons import Reason
from baton.api.runs import Run
from baton.engine import fence
from baton.engine.tickets import LineKind, child_key, labels_under
from baton.expressions import references
from baton.expressions.references import ExpressionError, Scope, as_written
from baton.pipelines.children.kind import Part
from baton.pipelines.graph import Node
from baton.pipelines.scheduling import schedule
from baton.pipelines.scheduling.calls import Call
from baton.pipelines.scheduling.schedule import ReadyTask
from baton.pipelines.scheduling.values import Values
from baton.pipelines.state import ChildEntry

TITLE_LENGTH = 200
PRICE_OF_A_PART = 200


class Launch:
    """A task that is ready to start, with the spec of each of its children."""

    def __init__(self, values: Values, node: Node, start: ReadyTask, inputs: str = "") -> None:
        """Work out a task's children. If it has started, its `inputs` are known, and each is left until needed."""
        self.node = node
        self.call = Call(values, node, start.scope)
        self.kind = self.call.kind
        self.combinations = start.combinations
        self._launched = values.launched[node.section]
        self.parts: list[Part] = []
        self.inputs = inputs
        """`inputs` is what the outcome depends on. A resumed run reuses the task only if this is the same."""
        self.reused: dict[int, ChildEntry] = {}
        """The combinations that a resumed run need not run again, by index."""
        self.held_back: set[int] = set()
        """The combinations that must wait for their turn."""
        if not inputs:
            made = values.observed.once(f"parts of {node.name}", self._make_parts, given=start)
            self.parts, self.inputs, self._launched[node.name] = made

    def _make_parts(self) -> tuple[list[Part], str, int]:
        """Return the parts, the digest of the inputs and the parts' bytes. Raise a Failure if they have no room."""
        pacing.pause_if_due()
        name, parts = self.node.name, []
        self._launched[name] = 0
        others = sum(self._launched.values())
        room = LAUNCHED - others
        for combination in self.combinations:
            if self._launched[name] <= room:
                parts.append(part := self.kind.part(self.call, combination))
                self._launched[name] += len(as_json([part.spec, part.scope]))
                pacing.make_room("the children's specs", others + self._launched[name])
            if self._launched[name] > room:
                message = f"the specs of the tasks that are ready together have more than the limit of {LAUNCHED} bytes"
                raise Failure(Reason.PIPELINE_VALIDATION_FAILED, message)
        inputs = digest([[(part.spec, part.scope) for part in parts], self._definitions], 16)
        pacing.spend(PRICE_OF_A_PART * len(parts) + self._launched[name] / 100)
        return parts, inputs, self._launched[name]

    @functools.cached_property
    def _definitions(self) -> list[Json]:
        callee, library = self.call.callee, self.call.snapshot.library
        return [*(library[key].spec for key in callee.keys), *filter(None, [callee.defaults_from_options])]

    @functools.cached_property
    def inputs_of_parts(self) -> list[str]:
        """The digest of what each combination of a matrix depends on. Any other task has none."""
        if not self.node.task.fans_out:
            return [""]
        shared = digest(self._definitions)
        return [digest([part.spec, part.scope, shared], 12) for part in self.parts]

    @property
    def to_run(self) -> list[int]:
        """The indexes of the parts that are neither reused nor held back."""
        return [index for index in range(len(self.parts)) if index not in self.reused and index not in self.held_back]

    @classmethod
    def again(cls, values: Values, node: Node) -> Launch:
        """Return the launch of a task that has started, so that a further child can be made."""
        return cls(values, node, schedule.as_started(values, node), values.ledger.tasks[node.name].inputs)

    def _suffix(self, index: int) -> str:
        return f"-{self.node.name}-{index}" if len(self.combinations) > 1 else f"-{self.node.name}"

    def fixed_name(self, index: int) -> str:
        """Return the only name that a child which is not fenced may have."""
        return child_name(self.call.values.observed.run.name, self._suffix(index))

    def obtain(self, index: int, attempt: int = 0) -> Run:
        """Return the child for one of the parts, which is created if need be."""
        call, kind, observed = self.call, self.kind, self.call.values.observed
        limits = kind.limits(call)
        part = self.parts[index] if self.parts else kind.part(call, self.combinations[index])
        spec = compact(limits) | part.spec

        def make(name: str) -> Json:
            metadata = call.metadata | {"name": name}
            if locks := labels_under(observed.run, LineKind.LOCK, child_key(self.node.name, index)):
                metadata |= {"labels": call.metadata["labels"] | locks}
            return {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "spec": spec}

        limits.pop("managedBy", None)
        purpose = [self.inputs, self.node.name, index, limits, call.on_error]
        inputs = digest([*purpose, attempt] if attempt else purpose)
        if not kind.fenced:
            return Run.viewing(fence.obtain_by_name(observed, kind.kind, self.fixed_name(index), inputs, make).item)
        suffix = self._suffix(index) + (f"-retry{attempt}" if attempt else "")
        created = fence.obtain(observed, kind.kind, suffix, inputs, make, lambda child: kind.may_adopt(child, spec))
        return Run.viewing(created.item)

    @functools.cached_property
    def _guards(self) -> list[Json]:
        return schedule.shown(self.call.values, self.node, self.call.scope, len(self.combinations))

    def reference(self, index: int, name: str) -> Json:
        """Return a child's entry in `status.childReferences`."""
        combination = self.combinations[index]
        scope = self.call.scope | {f"params.{key}": value for key, value in combination.params.items()}
        title = " ".join(filter(None, combination.names)) or self.node.task.display_name
        entry = {
            "apiVersion": self.kind.api_version,
            "kind": self.kind.kind,
            "name": name,
            "displayName": _filled(title, scope)[:TITLE_LENGTH],
            "pipelineTaskName": self.node.name,
            "whenExpressions": self._guards,
        }
        return compact(entry)


def _filled(title: str, scope: Scope) -> str:
    try:
        return str(as_written(references.text(title, scope)))
    except ExpressionError:
        return title
