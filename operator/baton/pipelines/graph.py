"""Which task waits for which: `runAfter`, and the order that results imply."""

from __future__ import annotations

import functools
import graphlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from baton.api import pacing
from baton.api.artifacts import SIDES
from baton.api.base import Json
from baton.api.faults import Path
from baton.api.pipeline import PipelineSpec, PipelineTask
from baton.expressions import references
from baton.expressions.references import Reference
from baton.pipelines.state import Section

INPUT_FIELDS = ("params", "when", "matrix", "workspaces", "onError", "taskSpec")
OUTPUTS = ("results", "matrix", *SIDES)
"""What a task can read of another."""
NO_TASKS: frozenset[str] = frozenset()
PRICE_OF_A_NODE = 100


@dataclass(frozen=True, slots=True)
class Node:
    """A task of a pipeline, with the tasks that it depends on."""

    task: PipelineTask
    tree: Json
    """The task in its v1 form."""
    final: bool
    path: Path
    """The path to the task from the pipeline's spec."""
    reads: frozenset[str]
    """The tasks whose results or matrix it refers to."""
    uses: tuple[Reference, ...]
    """Its references to results and artifacts."""
    after: frozenset[str]
    """The tasks that it waits for."""

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def section(self) -> Section:
        return Section.FINALLY if self.final else Section.TASKS


def _node(task: PipelineTask, field: str, index: int) -> Node:
    tree = task.dump()
    inputs = {key: tree.get(key) for key in INPUT_FIELDS}
    if task.task_spec and task.task_spec.spec:  # a custom task's own spec is handed on as it is
        del inputs["taskSpec"]
    found = [each for *_, each in references.walk(inputs)]
    found = [each for each in found if each.path[0] == "tasks" and len(each.path) > 2 and each.path[2] in OUTPUTS]
    reads = frozenset(each.path[1] for each in found) or NO_TASKS
    uses = tuple(dict.fromkeys(each for each in found if each.path[2] != "matrix"))
    return Node(task, tree, field == "finally", (field, index), reads, uses, reads | frozenset(task.run_after))


def _nodes(tasks: list[PipelineTask], field: str, snapshot: str) -> Iterator[Node]:
    for index, task in enumerate(tasks):
        job = functools.partial(_node, task, field, index)
        yield pacing.in_turn((snapshot, field, index), PRICE_OF_A_NODE, job) if snapshot else job()


class Graph:
    """The tasks of a pipeline, in the order in which they wait for each other.

    `nodes` is in the order written. `ordinary` has each task after its parents, or is empty if there is a `cycle`.
    """

    def __init__(self, spec: PipelineSpec, snapshot: str = "") -> None:
        """Read a pipeline. If the packed snapshot that holds it is given, a plan may pause on the way."""
        self.spec = spec
        ordinary = list(_nodes(spec.tasks, "tasks", snapshot))
        self.final = list(_nodes(spec.finally_, "finally", snapshot))
        self.written = ordinary + self.final
        self.nodes = {node.name: node for node in self.written}
        self.ordinary: list[Node] = []
        self.cycle: list[str] = []
        known = {node.name: node for node in ordinary}
        parents = {name: sorted(each for each in node.after if each in known) for name, node in known.items()}
        try:
            self.ordinary = [known[name] for name in graphlib.TopologicalSorter(parents).static_order()]
        except graphlib.CycleError as error:
            self.cycle = error.args[1]

    @functools.cached_property
    def _depths(self) -> dict[str, int]:
        """For each ordinary task, how many tasks the longest chain that ends with it has. The least come first."""
        depths: dict[str, int] = {}
        for node in self.ordinary:
            depths[node.name] = 1 + max((depths.get(name, 0) for name in node.after), default=0)
        return dict(sorted(depths.items(), key=lambda each: each[1]))

    def unblocked(self, done: set[str]) -> Iterator[Node]:
        """Yield the ordinary tasks that are not done and whose parents are, without looking far beyond those.

        The caller may add to `done` the task that it was just given, and then gets that task's children too.
        """
        depths = self._depths
        reached = max(filter(None, map(depths.get, done)), default=0)
        for name in itertools.filterfalse(done.__contains__, depths):
            if depths[name] > reached + 1:
                return
            if self.nodes[name].after <= done:
                yield self.nodes[name]
                reached = max(reached, depths[name]) if name in done else reached

    def needed_by(self, names: Iterable[str]) -> set[str]:
        """Return these ordinary tasks, and all that they wait for, however distantly."""
        needed = set(names)
        for node in reversed(self.ordinary):
            if node.name in needed:
                needed |= node.after
        return needed
