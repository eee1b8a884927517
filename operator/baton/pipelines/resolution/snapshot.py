"""A PipelineRun's snapshot: everything that it runs, gathered and checked once, so that later edits cannot reach it."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from baton.api import pacing
from baton.api.base import Json, seconds
from baton.api.common import by_name, layered
from baton.api.definition import INLINE, Definition, DefinitionsByKey, library_as_json, library_from_json
from baton.api.faults import Failure, Fault, Path, capped, errors
from baton.api.memo import remembered
from baton.api.objects import digest, pick
from baton.api.pipeline import PipelineRunSpec, PipelineSpec, PipelineTaskRunSpec
from baton.api.reasons import Reason
from baton.api.resources import Resource
from baton.api.runs import Run
from baton.definitions import carried
from baton.definitions.library import Library, sourced
from baton.definitions.packing import pack, unpack, weight
from baton.definitions.resolvers import check_ref
from baton.definitions.specs import parsed, trusted
from baton.engine import costly
from baton.engine.plan import Observed
from baton.engine.state import Stored
from baton.expressions import params, references
from baton.expressions.references import ExpressionError, Later, as_written
from baton.expressions.shapes import Shape
from baton.pipelines import children, options
from baton.pipelines.children import ancestry
from baton.pipelines.children.ancestry import Ancestor, Ancestry
from baton.pipelines.children.callee import Callee, CalleeEntries, every_task
from baton.pipelines.children.kind import ChildKind
from baton.pipelines.children.stages import TimeLimit
from baton.pipelines.graph import Graph, Node
from baton.pipelines.options import PipelineOptions
from baton.pipelines.resolution.gather import Definitions, Gathering
from baton.pipelines.state import Resumable
from baton.pipelines.validation import checks, pod_checks
from baton.tasks.checks import check_inline
from baton.tasks.pod_checks import UNKNOWN, Layer
from baton.tasks.reference_checks import CONTEXT


@dataclass(slots=True, kw_only=True)
class StoredSnapshot(Stored):
    """A PipelineRun's snapshot as it is packed into its status. `PipelineSnapshot` says what the fields mean."""

    annotations: Json = field(metadata={"alias": "options"})
    ancestry: Ancestry | None = None
    copies: int | None = None
    left_open: Json | None = field(default=None, metadata={"alias": "leftOpen"})
    spec: Json
    key: str = field(metadata={"alias": "pipeline"})
    tasks: CalleeEntries
    library: Json
    default_volumes: list[Json] | None = field(default=None, metadata={"alias": "defaultVolumes"})
    default_timeout: str = field(metadata={"alias": "timeout"})
    defaults: str | None = None


@dataclass(frozen=True)
class PipelineInheritance:
    """What a child pipeline takes from its parent, besides its spec."""

    library: DefinitionsByKey
    left_open: Json
    """Its params that name something which only a TaskRun knows, with a mark in that place."""
    ancestry: Ancestry
    copies: int
    """How many children the matrices around it make, itself included."""
    options: Json
    """The `baton.dev/` annotations that hold unless its Pipeline has its own."""
    resumable: Resumable | None


@dataclass(frozen=True)
class PipelineSnapshot:
    """All that a PipelineRun runs, as it was when the run started."""

    run: PipelineRunSpec
    spec: PipelineSpec
    key: str
    """The key of the Pipeline in the library, or "" if it is inline."""
    graph: Graph
    tasks: dict[str, Callee]
    library: DefinitionsByKey
    annotations: Json
    """The run's own `baton.dev/` annotations."""
    default_timeout: str
    defaults: str | None
    """A digest of the operator's default pod template and service account, if that is known."""
    default_volumes: list[Json]
    """The volumes of the operator's default pod template."""
    ancestry: Ancestry
    copies: int
    left_open: Json | None
    """As in `PipelineInheritance`, like the two fields before it. It is None for a run with no parent."""

    @functools.cached_property
    def kinds(self) -> dict[str, ChildKind]:
        """The kind of each task's children."""
        return {name: children.kind_of(node.task) for name, node in self.graph.nodes.items()}

    @functools.cached_property
    def child_pipelines(self) -> list[str]:
        return [name for name, callee in self.tasks.items() if callee.pipeline]

    @functools.cached_property
    def has_locks(self) -> bool:
        return any(callee.options.locks for callee in self.tasks.values())

    @functools.cached_property
    def has_widths(self) -> bool:
        return bool(self.options.max_parallel) or any(callee.options.max_parallel for callee in self.tasks.values())

    @property
    def definition(self) -> Definition:
        return self.library.get(self.key, INLINE)

    @functools.cached_property
    def options(self) -> PipelineOptions:
        return trusted(PipelineOptions, self.definition.options | self.annotations)

    @functools.cached_property
    def shown(self) -> Json:
        """The pipeline's spec in its v1 form, which shares its tasks with the graph."""
        rest = self.spec.model_copy(update={"tasks": [], "finally_": []}).dump()
        for node in self.graph.written:
            rest.setdefault(node.section.value, []).append(node.tree)
        return rest

    @functools.cached_property
    def has_references(self) -> bool:
        return any(references.walk(self.shown))

    @functools.cached_property
    def overrides(self) -> dict[str, PipelineTaskRunSpec]:
        """The run's settings for each task. Of several entries for one, the later lies over the earlier."""
        found: dict[str, PipelineTaskRunSpec] = {}
        for each in self.run.task_run_specs:
            earlier = found.get(each.pipeline_task_name)
            found[each.pipeline_task_name] = _entry_over(earlier, each) if earlier else each
        return found

    @functools.cached_property
    def guarded(self) -> int:
        """How many tasks have guards."""
        return sum(1 for task in self.spec.all_tasks() if task.when)

    @functools.cached_property
    def grace(self) -> float:
        return seconds(self.options.grace)

    @functools.cached_property
    def timeouts(self) -> dict[str, float]:
        """The timeouts in seconds, with 0 for none. If tasks or finally has none, it gets what the other leaves."""
        given = {"pipeline": self.default_timeout} | (self.run.timeouts.dump() if self.run.timeouts else {})
        found = {key: seconds(text) for key, text in given.items()}
        for part, other in (("tasks", "finally"), ("finally", "tasks")):
            if part not in given:
                found[part] = max(found["pipeline"] - found[other], 0) if other in given and found[other] else 0
        return found

    def name(self, run: Run) -> str:
        """Return the pipeline's name for labels. Runs of an inline pipeline share their generateName."""
        return self.definition.name or run.generate_name.rstrip("-.") or run.name

    def scope(self, run: Run) -> dict[str, Any]:
        """Return the values of the run's params and context, by their dotted names."""
        return _scope(run, self.run, self.spec, self.definition.name, self.left_open)

    def known_at_start(self, run: Run) -> dict[str, Any]:
        """Return every value that is known before any task has run."""
        bound = {each.name: "false" for each in self.spec.workspaces}
        bound |= {each.name: "true" for each in self.run.workspaces}
        return self.scope(run) | {f"workspaces.{name}.bound": text for name, text in bound.items()}

    def as_ancestor(self, run: Run) -> Ancestor:
        return Ancestor.from_options(self.key, self.options.dump(), self.scope(run))


def _entry_over(earlier: PipelineTaskRunSpec, later: PipelineTaskRunSpec) -> PipelineTaskRunSpec:
    """Return two entries of `taskRunSpecs` as one. As in Tekton, only the account and the pod template carry over."""
    under, over = pick(earlier.dump(), ("serviceAccountName", "podTemplate")), later.dump()
    if "podTemplate" in under and "podTemplate" in over:
        over["podTemplate"] = layered(under["podTemplate"], over["podTemplate"])
    return trusted(PipelineTaskRunSpec, under | over)


def _scope(
    item: Resource, run: PipelineRunSpec, spec: PipelineSpec | None, name: str, left_open: Json | None
) -> dict[str, Any]:
    identity = {"name": item.name, "namespace": item.namespace, "uid": item.uid}
    context: dict[str, Any] = {f"context.pipelineRun.{key}": value for key, value in identity.items()}
    context["context.pipeline.name"] = name or item.name
    later = {f"context.{key}": Later(f"context.{key}") for key in CONTEXT}
    if left_open is None:
        given = {key: references.for_task(value, context) for key, value in by_name(run.params).items()}
    else:  # its parent has filled them in, and no value is expanded twice
        given = {key: left_open.get(f"params.{key}", value) for key, value in by_name(run.params).items()}
    return context | params.bind(spec.params if spec else [], given, context | later)


def resolve(observed: Observed, inheritance: PipelineInheritance | None = None) -> tuple[str, list[Fault]]:
    """Gather and check all that a run needs. Return the packed snapshot, of use only without errors, and the faults."""
    return costly.check(_resolve, observed, inheritance)


def _resolve(observed: Observed, inheritance: PipelineInheritance | None) -> tuple[str, list[Fault]]:
    item = observed.run
    raw = item.frozen_spec
    faults = parsed(PipelineRunSpec, item.spec)[1]
    if not (run := parsed(PipelineRunSpec, raw)[0]):
        return "", faults
    if bool(run.pipeline_ref) == bool(run.pipeline_spec):
        return "", [*faults, Fault(("spec",), "needs either pipelineRef or pipelineSpec")]
    if not inheritance and (run.pipeline_spec or carried.library_of(item, run.pipeline_ref)):
        faults += check_inline("PipelineRun", ("spec",), observed.settings.disable_inline_spec)
    library = Library(observed, inheritance.library if inheritance else carried.library_of(item, run.pipeline_ref))
    left_open = inheritance.left_open if inheritance else None
    spec, key = run.pipeline_spec, ""
    scope = _scope(item, run, None, "", left_open)
    if run.pipeline_ref:
        where = ("spec", "pipelineRef")
        faults += check_ref("Pipeline", run.pipeline_ref, where)
        key, spec, found = library.find(PipelineSpec, run.pipeline_ref, scope, where, Reason.COULDNT_GET_PIPELINE)
        faults += found
    if not spec:
        return "", faults if errors(faults) else [Fault(("spec", "pipelineRef"), "refers to a param that has no value")]
    if too_large := checks.check_size(spec, _path(key)):
        return "", sourced(too_large, key)
    unbound = []
    try:
        scope = _scope(item, run, spec, library.used[key].name if key else "", left_open)
    except (Failure, ExpressionError) as error:
        unbound = [Fault(("spec", "params"), str(error), getattr(error, "reason", None))]
    pipelines_own = library.used.get(key, INLINE).options
    if inheritance:  # a child takes nothing from its own metadata
        annotations = {name: value for name, value in inheritance.options.items() if name not in pipelines_own}
    else:
        annotations = options.of_run(observed)
    around = inheritance.ancestry if inheritance else ()
    itself = Ancestor.from_options(key, pipelines_own | annotations, scope)
    if ruled_out := list(ancestry.check(around, itself, ("spec",))):
        return "", ruled_out
    tasks, found = Gathering(library).tasks(spec, _path(key), scope, (*around, itself))
    settings = observed.settings
    stored = StoredSnapshot(
        annotations=annotations,
        ancestry=around if inheritance else None,
        copies=inheritance.copies if inheritance else None,
        left_open=left_open,
        spec=raw,
        key=key,
        tasks=tasks,
        library=library_as_json(carried.among(library.known) | library.used),
        default_volumes=settings.pod_template.get("volumes") or None,
        default_timeout=settings.timeout,
        defaults=digest([settings.pod_template, settings.service_account], 8),
    )
    packed = pack(stored.as_json())
    faults += library.with_remote_reason([*sourced(found, key), *_faults(packed)], Reason.COULDNT_GET_TASK)
    faults = checks.with_settings(faults, settings)
    faults += checks.check_cleanup(run, {**library.used.get(key, INLINE).annotations, **item.annotations})
    faults += sourced(checks.check_inline(spec, load(packed).tasks, _path(key), settings), key)
    if errors(faults):  # the checks say more exactly what is wrong, when they see it
        return packed, faults
    snapshot = load(packed)
    left_out = () if inheritance else tuple(settings.left_out)
    return packed, faults + (unbound or list(_unnamed(snapshot)) or _refused_pods(packed, left_out))


def _path(key: str) -> Path:
    return ("spec",) if key else ("spec", "pipelineSpec")


def _unnamed(snapshot: PipelineSnapshot) -> Iterator[Fault]:
    """Yield a fault for each task whose reference turned out to name no definition."""
    for name, node in snapshot.graph.nodes.items():
        if name not in snapshot.tasks:
            field = snapshot.kinds[name].reference_field
            what = field.removesuffix("Ref").title()
            reason = Reason(f"CouldntGet{what}")
            where = (*_path(snapshot.key), *node.path, field)
            yield from sourced([Fault(where, f"does not give the name of a {what}", reason)], snapshot.key)


@remembered(weight)
def load(packed: str) -> PipelineSnapshot:
    """Return the snapshot that is packed in this text."""
    stored = StoredSnapshot.from_json(unpack(packed))
    # If the plan pauses, these two are kept for its replay, with the definitions that have been parsed so far.
    definitions = pacing.in_turn((Definitions, packed), 0, lambda: Definitions(library_from_json(stored.library)))
    run = pacing.in_turn((PipelineRunSpec, packed), 0, lambda: trusted(PipelineRunSpec, stored.spec))
    key, library = stored.key, definitions.library
    spec = run.pipeline_spec or definitions.spec(PipelineSpec, key)
    return PipelineSnapshot(
        run=run,
        spec=spec,
        key=key,
        graph=Graph(spec, packed),
        tasks=definitions.callees(spec, stored.tasks, library.get(key, INLINE).options, stored.annotations),
        library=library,
        annotations=stored.annotations,
        default_timeout=stored.default_timeout,
        defaults=stored.defaults,
        default_volumes=stored.default_volumes or [],
        ancestry=stored.ancestry or (),
        copies=1 if stored.copies is None else stored.copies,
        left_open=stored.left_open,
    )


@remembered(len)
def _faults(packed: str) -> list[Fault]:
    return capped(_check(load(packed)))


@remembered(lambda packed, left_out: len(packed))
def _refused_pods(packed: str, left_out: tuple[str, ...]) -> list[Fault]:
    """Return the faults for which the run's pods would be refused.

    Runs that differ only in their names share the answer, so the names count as unknown.
    """
    snapshot = load(packed)
    try:
        scope = as_written(
            snapshot.known_at_start(Run({"metadata": dict.fromkeys(("name", "namespace", "uid"), UNKNOWN)}))
        )
    except Failure:  # a param with an enum takes one of them
        scope = {}
    place = Layer({}, _path(snapshot.key), snapshot.key)
    return capped(
        pod_checks.in_run(snapshot.run, pod_checks.Level(snapshot.graph, snapshot.tasks, place, scope, (), left_out))
    )


def _check(snapshot: PipelineSnapshot) -> Iterator[Fault]:
    run, spec, key = snapshot.run, snapshot.spec, snapshot.key
    declared = {each.name for each in spec.params}
    given = {f"params.{p.name}": Shape.from_value(p.value) for p in run.params if not key or p.name in declared}
    bound = [] if key else [each.name for each in run.workspaces]
    pipeline = checks.Pipeline(spec, snapshot.graph, snapshot.tasks, snapshot.library, given, bound)
    inherited, names = snapshot.definition.options, list(snapshot.graph.nodes)
    yield from options.check(snapshot.annotations, "PipelineRun", pipeline.visible.start, names)
    yield from sourced(options.check(inherited, "Pipeline", pipeline.visible.start, names), key)
    yield from options.check_together(inherited | snapshot.annotations)
    yield from options.check_undone(snapshot.annotations, (each.name for each in every_task(spec, snapshot.tasks)))
    yield from pipeline.check_call(run, snapshot.default_timeout)
    for fault in pipeline.check(_path(key)):
        yield from sourced([fault], key)
    for name, node in snapshot.graph.nodes.items():
        timeout = (snapshot.overrides[name].timeout if name in snapshot.overrides else None) or node.task.timeout
        for warning in pipeline.check_time(node, timeout, _time_limit(snapshot, node)):
            yield Fault(("spec", "timeouts") if key else (*_path(key), *node.path), warning, warning=True)


def _time_limit(snapshot: PipelineSnapshot, node: Node) -> TimeLimit:
    given = snapshot.run.timeouts.dump() if snapshot.run.timeouts else {}
    if section := snapshot.timeouts[node.section]:
        return TimeLimit(section, f"the run's time for {node.section}, {section:.0f}s,")
    if "pipeline" in given:
        return TimeLimit(snapshot.timeouts["pipeline"], f"timeouts.pipeline, {given['pipeline']},")
    return TimeLimit.default(snapshot.default_timeout)
