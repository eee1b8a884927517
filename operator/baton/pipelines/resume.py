"""Resuming a run. All that is taken from the old one is copied at the start, so it may then be deleted."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from baton.api import limits
from baton.api.base import Json
from baton.api.common import WorkspaceBinding
from baton.api.faults import Failure, clip
from baton.api.objects import FORMAT, FORMAT_VERSION, NAME, SNAPSHOT, deleting, finished, owner_reference, size, stored
from baton.pipelines.callee import Callee
from baton.pipelines.graph import Graph, Node
from baton.pipelines.launch import Launch
from baton.pipelines.ledger import Ledger
from baton.pipelines.options import RESUME
from baton.pipelines.snapshot import PipelineSnapshot, load
from baton.pipelines.state import ChildEntry, Outcome, PipelineState, Resumable, TaskEntry
from baton.pipelines.values import written_by
from baton.runs.changes import Patch
from baton.runs.lineage import is_recorded
from baton.runs.plan import Observed, at_once
from baton.runs.questions import Get
from baton.runs.record import Record
from baton.runs.refusals import Code, Refusal


def _refused(why: str) -> Failure:
    return Failure("CouldntResume", f"{RESUME}: {why}")


def take_over(record: Record[PipelineState], snapshot: PipelineSnapshot) -> None:
    """Store the old run's claims, and the tasks that succeeded in it."""
    old = old_run(record.observed, snapshot)
    record.state.claims = _claims(record, snapshot.run.workspaces, PipelineState.of(old).claims)
    salvage(record, snapshot, old)


def old_run(observed: Observed, snapshot: PipelineSnapshot) -> Json:
    name = snapshot.options.resume_from
    old = observed.ask(Get("PipelineRun", observed.namespace, name))
    if not old or deleting(old):
        raise _refused(f'the PipelineRun "{name}" was not found')
    if not finished(old):
        raise _refused(f'the PipelineRun "{name}" has not finished')
    if stored(old, FORMAT) != FORMAT_VERSION:
        raise _refused(f'the PipelineRun "{name}" was not run by Baton, so there is no record of its inputs')
    return old


def salvage(record: Record[PipelineState], snapshot: PipelineSnapshot, old: Json) -> None:
    name = snapshot.options.resume_from
    before = load(stored(old, SNAPSHOT)) if stored(old, SNAPSHOT) else None
    if before and before.defaults and snapshot.defaults and before.defaults != snapshot.defaults:
        record.state.changed = f'The default pod template or service account has changed since "{name}"'
    else:
        take(record.state, _Salvage(record.observed).of(old, snapshot.graph, snapshot.tasks))
        record.state.changed = _changes(before, snapshot) if before else ""


def _changes(old: PipelineSnapshot, new: PipelineSnapshot) -> str:
    """Of the definitions that the run refers to. What it holds inline, its author has in sight."""

    def specs(snapshot: PipelineSnapshot, task: str) -> list[Json]:
        return [snapshot.library[key]["spec"] for key in snapshot.tasks[task].keys]

    changed = [f'"{task}"' for task in new.tasks if task in old.tasks and specs(old, task) != specs(new, task)]
    if new.key and old.shown != new.shown:
        changed.insert(0, "the pipeline")
    if not changed:
        return ""
    return f'The definition of {clip(", ".join(changed), 1000)} has changed since "{new.options.resume_from}"'


def _succeeded(entry: TaskEntry) -> dict[int, ChildEntry]:
    return {index: child for index, child in enumerate(entry.children) if child.outcome is Outcome.SUCCEEDED}


class _Salvage:
    """Collects what succeeded in an old run and in its child pipelines. They share the room for results."""

    def __init__(self, observed: Observed) -> None:
        self._observed = observed
        self._room = limits.RESULTS

    def of(self, old: Json, graph: Graph, callees: Mapping[str, Callee]) -> Resumable:
        """`graph` and `callees` are those of the new run."""
        state = PipelineState.of(old)
        entries = state.reusable | state.tasks  # what it could have reused but never reached is as good as it was
        nodes = [node for node in graph.ordinary if node.name in callees]
        succeeded = [node for node in nodes if node.name in entries and _succeeded(entries[node.name])]
        reusable = [node for node in succeeded if callees[node.name].is_reusable]
        tasks = at_once(lambda node: self._task(old, node, entries[node.name]), reusable)
        pipelines = [node for node in nodes if callees[node.name].pipeline]
        inside = at_once(lambda node: self._inside(old, state, node, callees[node.name]), pipelines)
        return Resumable(
            tasks={node.name: entry for node, entry in zip(reusable, tasks, strict=True) if entry},
            inside={node.name: found for node, found in zip(pipelines, inside, strict=True) if found},
        )

    def _task(self, old: Json, node: Node, entry: TaskEntry) -> TaskEntry | None:
        """A combination that did not succeed keeps its place, with no outcome."""
        good = _succeeded(entry)
        results = written_by(self._observed, node, list(good.values()))
        if None in results or size(results) > self._room:
            return None
        self._room -= size(results)
        children = [ChildEntry() for _ in entry.children]
        for (index, child), written in zip(good.items(), results, strict=True):
            children[index] = ChildEntry(
                outcome=child.outcome,
                reason=child.reason,
                results=written or {},
                inputs=child.inputs,
                reused_from=child.reused_from,
            )
        return TaskEntry(
            inputs=entry.inputs,
            children=children,
            outcome=Outcome.SUCCEEDED if len(good) == len(children) else None,
            reused_from=entry.reused_from or old["metadata"]["name"],
        )

    def _inside(self, old: Json, state: PipelineState, node: Node, callee: Callee) -> list[Resumable]:
        entry = state.tasks.get(node.name)
        if not entry or entry.reused_from:
            return state.reusable_inside.get(node.name, [])

        def of_child(child: ChildEntry) -> Resumable:
            assert callee.pipeline
            run = self._observed.ask(Get("PipelineRun", self._observed.namespace, child.name)) if child.name else None
            if not run or not is_recorded(old, run) or stored(run, FORMAT) != FORMAT_VERSION:
                return Resumable()
            return self.of(run, Graph(callee.pipeline), callee.inner)

        return at_once(of_child, entry.children)


def take(state: PipelineState, resumable: Resumable) -> None:
    state.reusable = resumable.tasks
    state.reusable_inside = resumable.inside


def _claims(record: Record[PipelineState], bindings: list[WorkspaceBinding], old: dict[str, str]) -> dict[str, str]:
    """A claim from a template gets this run as a further owner, so that it stays until both have gone."""
    owner = {key: value for key, value in owner_reference(record.run).items() if key != "controller"}
    carried: dict[str, str] = {}

    def carry(binding: WorkspaceBinding) -> None:
        is_templated = binding.volume_claim_template is not None
        given = str((binding.persistent_volume_claim or {}).get("claimName", ""))
        name = old.get(binding.name, "") if is_templated else given
        if not NAME.fullmatch(name):
            return
        claim = record.observed.ask(Get("PersistentVolumeClaim", record.observed.namespace, name))
        if not claim or deleting(claim):
            raise _refused(f'the claim "{name}" of the workspace "{binding.name}" is gone')
        if not is_templated:
            return
        carried[binding.name] = name
        if all(each["uid"] != owner["uid"] for each in claim["metadata"].get("ownerReferences") or ()):
            record.changes.append(Patch.of(claim, {"metadata": {"ownerReferences": [owner]}}))
            record.look_again_in(0.1)
            raise Refusal(f'taking over the claim "{name}"', Code.UNAVAILABLE)

    at_once(carry, bindings)
    return carried


def forget_stale(snapshot: PipelineSnapshot, state: PipelineState) -> None:
    """Drop from `reusable` whatever follows, however distantly, a task that runs again."""
    if not state.reusable and not state.reusable_inside:
        return
    fresh = {*snapshot.options.rerun, *(name for name, entry in state.tasks.items() if not entry.reused_from)}
    for node in snapshot.graph.ordinary:
        is_stale = node.name in snapshot.options.rerun or not fresh.isdisjoint(node.after)
        if is_stale:
            state.reusable_inside.pop(node.name, None)
        if is_stale or node.name in fresh:
            fresh.add(node.name)
            state.reusable.pop(node.name, None)


def reuse(ledger: Ledger, launch: Launch) -> bool:
    """Says whether the task is reused whole. If not, the launch is told which of its combinations are."""
    name = launch.node.name
    if not (old := ledger.state.reusable.get(name)):
        return False
    if old.inputs == launch.inputs:
        same = _succeeded(old)
    else:
        by_inputs = {child.inputs: child for child in _succeeded(old).values() if child.inputs}
        same = {index: by_inputs[each] for index, each in enumerate(launch.inputs_of_parts) if each in by_inputs}
    if len(same) == len(launch.parts):
        del ledger.state.reusable[name]
        ledger.reuse(name, replace(old, inputs=launch.inputs, children=list(same.values()), outcome=Outcome.SUCCEEDED))
        return True
    for index, child in same.items():
        launch.reused[index] = replace(child, reused_from=child.reused_from or old.reused_from)
    return False
