"""Finding up front the tasks whose pods would be refused, so that a run does not fail halfway.

A fault counts only in a task that is sure to run unless the run fails first. In one that may be skipped, or whose
failure is ignored, it is a warning, and in one that is sure to be skipped it is nothing.
"""

from __future__ import annotations

import contextlib
import enum
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cachetools import LRUCache

from baton.api import limits
from baton.api.common import When, by_name
from baton.api.faults import Failure, Fault, Path
from baton.api.pipeline import PipelineRunSpec, PipelineSpec
from baton.expressions import guards, references
from baton.expressions.references import ExpressionError, Scope
from baton.pipelines import children, matrix
from baton.pipelines.children.callee import Callee
from baton.pipelines.graph import Graph, Node
from baton.tasks import pod_checks
from baton.tasks.pod_checks import UNKNOWN, Layer, PodOutline, WrongAsWritten, bound, filled, is_known

OUTLINES_KEPT = 4


class Fate(enum.IntEnum):
    """Whether a task will run, as far as that is known before its run starts."""

    SKIPPED = 0
    UNSURE = 1
    RUNS = 2


@dataclass
class Level:
    """A pipeline with what is known of its values: the run's own, or a child."""

    graph: Graph
    callees: Mapping[str, Callee]
    place: Layer
    scope: Scope
    settings: Sequence[Layer] = ()
    left_out: Collection[str] = ()

    @functools.cached_property
    def params(self) -> dict[str, Any]:
        """Return the params by their bare names. They also reach what is inline."""
        return {key.removeprefix("params."): value for key, value in self.scope.items() if key.startswith("params.")}

    @functools.cached_property
    def fates(self) -> dict[str, Fate]:
        """Say whether each task runs. Guards are costly, so this is asked only once a fault is found."""
        fates: dict[str, Fate] = {}
        may_pass_on_a_skip: set[str] = set()
        for node in (*self.graph.ordinary, *self.graph.final):
            sources = {each.path[1] for each in node.uses}
            may_lack_a_result = bool(sources) and (
                node.final or any(fates.get(name) is not Fate.RUNS for name in sources)
            )
            fate = self._by_matrix(node)
            if may_lack_a_result or node.after & may_pass_on_a_skip:
                fate = min(fate, Fate.UNSURE)
            if fate is not Fate.RUNS or (sources and node.task.on_error):
                may_pass_on_a_skip.add(node.name)
            if filled(node.task.on_error, self.scope) not in ("", "stopAndFail"):
                fate = min(fate, Fate.UNSURE)
            # A guard skips only its own task, so it comes last.
            held = [Fate.SKIPPED] if node.name in self.left_out else map(self._by_guard, node.task.when)
            fates[node.name] = min([fate, *held])
        return fates

    def _by_guard(self, guard: When) -> Fate:
        if all(is_known(filled(each.text, self.scope)) for *_, each in references.walk(guard.dump())):
            with contextlib.suppress(ExpressionError):
                return Fate.RUNS if guards.holds(guard, self.scope) else Fate.SKIPPED
        return Fate.UNSURE

    def _by_matrix(self, node: Node) -> Fate:
        axes = [filled(each.value, self.scope) for each in node.task.matrix.params] if node.task.matrix else []
        if [] in axes:
            return Fate.SKIPPED
        return Fate.RUNS if is_known(axes) else Fate.UNSURE

    def combinations(self, node: Node) -> list[dict[str, Any]]:
        """Return the params that a matrix adds to each call. One unknown value stands for an unknown array."""
        if not (node.task.matrix and node.task.fans_out):
            return [{}]
        axes = [
            each if isinstance(filled(each.value, self.scope), list) else each.model_copy(update={"value": [UNKNOWN]})
            for each in node.task.matrix.params
        ]
        with contextlib.suppress(ExpressionError):
            found = matrix.fan_out(node.task.matrix.model_copy(update={"params": axes}), self.scope)
            return [references.as_written(each.params) for each in found]
        return []


def in_pipeline(spec: PipelineSpec, callees: Mapping[str, Callee], path: Path) -> Iterator[Fault]:
    """Yield the faults that hold whatever a run's params are."""
    return _Search(None).tasks(Level(Graph(spec), callees, Layer({}, path), {}))


def in_run(run: PipelineRunSpec, level: Level) -> Iterator[Fault]:
    """Yield the faults that hold with this run's params and settings."""
    search = _Search(run)
    template = [search.run.at("taskRunTemplate")] if "taskRunTemplate" in search.run.tree else []
    for index in range(len(run.workspaces)):  # each claim is made at the start, whichever tasks use it
        claim = search.run.at("workspaces", index).only("volumeClaimTemplate")
        yield from pod_checks.check(pod_checks.fields_of(claim), level.scope)
    yield from search.tasks(replace(level, settings=template), is_root=True)


class _Search:
    def __init__(self, run: PipelineRunSpec | None) -> None:
        tree = run.model_copy(update={"pipeline_spec": None}).dump() if run else {}
        self.run = Layer(tree, ("spec",))
        self._overrides = {each["pipelineTaskName"]: n for n, each in enumerate(tree.get("taskRunSpecs", ()))}
        self._bindings = {each["name"]: n for n, each in enumerate(tree.get("workspaces", ()))}
        self._outlines: LRUCache[object, PodOutline] = LRUCache(OUTLINES_KEPT)
        self._work = 0

    def tasks(self, level: Level, is_root: bool = False) -> Iterator[Fault]:
        for node in level.graph.nodes.values():
            callee = level.callees.get(node.name)
            if callee and (callee.pipeline or callee.spec.steps) and self._work < limits.FORESEEN:
                for fault in self._task(level, node, callee, is_root):
                    fate = Fate.RUNS if isinstance(fault, WrongAsWritten) else level.fates.get(node.name)
                    if fate is Fate.RUNS:
                        yield fault
                    elif fate is Fate.UNSURE:
                        yield replace(fault, warning=True)

    def _task(self, level: Level, node: Node, callee: Callee, is_root: bool) -> Iterator[Fault]:
        task, settings = node.task, level.settings
        here = level.place._replace(path=(*level.place.path, *node.path))
        if is_root and node.name in self._overrides:
            settings = pod_checks.pod_settings([*settings, self.run.at("taskRunSpecs", self._overrides[node.name])])
        inline = here._replace(path=(*here.path, "pipelineSpec" if callee.pipeline else "taskSpec"))
        place = Layer({}, ("spec",), callee.key) if callee.key else inline
        given = dict(level.params) if task.is_inline else {}
        given |= {name: filled(value, level.scope) for name, value in by_name(task.params).items()}
        try:
            combinations = level.combinations(node)
        except Failure as failure:
            yield replace(pod_checks.PodField(here, ("matrix",), None).fault(failure.message), reason=failure.reason)
            return
        mappings = list(self._workspaces(node, here._replace(tree=node.tree), is_root))
        graph = Graph(callee.pipeline) if callee.pipeline else None
        for combination in combinations or [dict.fromkeys((each.name for each in task.matrix_params()), UNKNOWN)]:
            if self._work >= limits.FORESEEN:
                return
            scope = bound(callee.spec.params, given | combination)
            heft = len(level.scope) // 10 + sum(map(pod_checks.weight, scope.values()))
            self._work += 1 + heft * (1 + len(callee.spec.steps)) + len(mappings)
            yield from pod_checks.check(mappings, {**scope, **level.scope})
            if graph:
                yield from self.tasks(Level(graph, callee.inner, place, scope, settings))
            else:
                outline = self._outline(callee, place, settings)
                self._work += outline.size
                passed = {f"params.{name}": value for name, value in (given | combination).items()}
                yield from outline.faults(scope, {**scope, **level.scope, **passed})

    def _workspaces(self, node: Node, here: Layer, is_root: bool) -> Iterator[pod_checks.PodField]:
        for index, mapping in enumerate(node.task.workspaces):
            if is_root and (position := self._bindings.get(mapping.workspace or mapping.name)) is not None:
                binding = self.run.at("workspaces", position).without("volumeClaimTemplate")
                # The two sub-paths are joined, and then neither can be judged alone.
                yield from pod_checks.fields_of(binding.without("subPath") if mapping.sub_path else binding)
                if "subPath" not in binding.tree:
                    yield from pod_checks.fields_of(here.at("workspaces", index))
        implied = children.kind_of(node.task).implied_workspaces(node.task) if is_root and self._bindings else set()
        for name in sorted((implied & self._bindings.keys()) - {each.name for each in node.task.workspaces}):
            binding = self.run.at("workspaces", self._bindings[name])
            yield from pod_checks.fields_of(binding.without("volumeClaimTemplate"))

    def _outline(self, callee: Callee, place: Layer, settings: Sequence[Layer]) -> PodOutline:
        key = place.key, place.path, *callee.action_keys.items(), *(each.path for each in settings)
        if key not in self._outlines:
            keys = {int(index): each for index, each in callee.action_keys.items()}
            self._outlines[key] = PodOutline(callee.spec, place, callee.actions, keys, settings)
        return self._outlines[key]
