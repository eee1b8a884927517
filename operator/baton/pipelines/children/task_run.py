"""The usual kind of child: a TaskRun."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from baton.api import artifacts
from baton.api.base import Json
from baton.api.definition import INLINE
from baton.api.faults import Fault, Path
from baton.api.kinds import OF_A_TASK_RUN
from baton.api.objects import V1, compact
from baton.api.pipeline import PipelineTask, PipelineTaskRunSpec
from baton.api.reasons import Reason
from baton.api.runs import Run
from baton.api.task import StepActionSpec, TaskSpec
from baton.definitions.library import sourced
from baton.definitions.resolvers import check_ref
from baton.definitions.specs import refuse_annotations
from baton.engine import run_metadata
from baton.engine.changes import Patch
from baton.engine.lineage import recorded
from baton.engine.plan import Observed
from baton.engine.questions import Get, ListLabelled
from baton.expressions import references
from baton.expressions.references import Scope
from baton.expressions.shapes import Shape, Shapes
from baton.pipelines.children.callee import Callee, CalleeEntry
from baton.pipelines.children.kind import ChildKind, Part, Stop
from baton.pipelines.children.stages import CallerChecks, DefinitionFinder, DefinitionReader, Site, StartingTask
from baton.pipelines.matrix import Combination
from baton.pipelines.state import Interruption
from baton.tasks import checks
from baton.tasks.reference_checks import used_workspaces

UNFILLED = ("path", "claim", "volume")
"""The variables of a workspace that are empty if it is not bound. If it is, the TaskRun has its own values."""
MESSAGES = {
    Interruption.CANCELLED: "TaskRun cancelled as the PipelineRun it belongs to has been cancelled.",
    Interruption.TIMEOUT: "TaskRun cancelled as the PipelineRun it belongs to has timed out.",
    Interruption.FAIL_FAST: "TaskRun cancelled as the PipelineRun it belongs to fails fast, and has had a failure.",
}


class TaskRuns(ChildKind):
    """The kind of child that runs the steps of a Task in a pod."""

    kind = "TaskRun"
    api_version = V1
    noun = "a task"
    cancelled_reason = Reason.TASK_RUN_CANCELLED
    deleted_reason = Reason.TASK_RUN_DELETED
    definition_label = "tekton.dev/task"

    def runs(self, task: PipelineTask) -> bool:
        return True

    def gather(self, finder: DefinitionFinder, site: Site) -> tuple[CalleeEntry, list[Fault]]:
        library, task = finder.library, site.task
        body: TaskSpec | None = task.task_spec
        key = ""
        faults: list[Fault] = []
        if task.task_ref and not body:
            where = (*site.path, "taskRef")
            key, body, faults = library.find(TaskSpec, task.task_ref, site.scope, where, Reason.COULDNT_GET_TASK)
        if not body or not any(step.ref for step in body.steps):
            return CalleeEntry(task=key or None), faults
        place = ("spec",) if key else (*site.path, "taskSpec")
        actions, found = library.actions(body, site.known_params(body.params), place)
        return CalleeEntry(task=key, actions=actions), faults + sourced(found, key)

    def callee(self, definitions: DefinitionReader, task: PipelineTask, entry: CalleeEntry) -> Callee | None:
        key, actions = entry.task or "", entry.actions or {}
        if not (body := definitions.spec(TaskSpec, key) if key else task.task_spec):
            return None
        called = {int(index): definitions.spec(StepActionSpec, each) for index, each in actions.items()}
        return Callee(body, key, action_keys=actions, actions=called)

    def check_task(self, task: PipelineTask, path: Path) -> Iterable[Fault]:
        return check_ref("Task", task.task_ref, (*path, "taskRef")) if task.task_ref else ()

    def check_callee(
        self, caller: CallerChecks, callee: Callee, path: Path, outer: Shapes, workspaces: Collection[str]
    ) -> Iterator[Fault]:
        yield from checks.check_task(callee.spec, path, callee.actions, outer, workspaces)
        yield from refuse_annotations(caller.library.get(callee.key, INLINE).options, "Task", is_task=True)

    def check_overrides(self, overrides: PipelineTaskRunSpec, callee: Callee, path: Path) -> Iterator[Fault]:
        return checks.check_overrides(overrides, callee.spec, path)

    def implied_workspaces(self, task: PipelineTask) -> set[str]:
        return used_workspaces(task.task_spec) if task.task_spec else set()

    def part(self, call: StartingTask, combination: Combination) -> Part:
        arguments = call.arguments(combination)
        spec = {
            "params": arguments.listed,
            "workspaces": call.workspaces(arguments.scope),
            **call.settings(arguments.scope),
        }
        if call.node.task.task_spec:
            spec["taskSpec"] = _inline_spec(call)
        else:
            ref = references.substitute(call.node.tree["taskRef"], call.scope)
            spec["taskRef"] = ref if ref.get("resolver") else ref | {"kind": "Task"}
        return Part(compact(spec), inherited_scope(call, combination))

    def limits(self, call: StartingTask) -> Json:
        retries = call.node.task.retries or None
        limits = {"timeout": call.timeout(), "retries": retries, "managedBy": call.run_spec.managed_by}
        account = run_metadata.unusual_account(call.observed.settings)
        return limits | {"serviceAccountName": account} if account else limits

    def results(self, child: Run) -> Json:
        return child.results | artifacts.as_results(child.artifacts)

    def stop(self, child: Run, stop: Stop) -> list[Patch]:
        if not stop.interruption or child.requested_status == Reason.TASK_RUN_CANCELLED:
            return []
        return [
            Patch.for_object(
                child, {"spec": {"status": Reason.TASK_RUN_CANCELLED, "statusMessage": MESSAGES[stop.interruption]}}
            )
        ]

    def left_work_running(self, observed: Observed, uid: str) -> bool:
        """Return whether a pod of the TaskRun still runs. The last is also read by name, in case it lost its labels."""
        labelled = ListLabelled("Pod", observed.namespace, OF_A_TASK_RUN.uid_label, uid)
        last = observed.departed_run(uid)
        known = recorded(last) if last else {}
        by_name = [Get("Pod", observed.namespace, name) for name in list(known.values())[-1:]]
        observed.need(labelled, *by_name)
        named = [pod for pod in map(observed.ask, by_name) if pod and pod.uid in known]
        return not all(pod.has_ended for pod in (*observed.ask(labelled), *named))


def _inline_spec(call: StartingTask) -> Json:
    return {key: value for key, value in call.node.tree["taskSpec"].items() if key != "metadata"}


def inherited_scope(call: StartingTask, combination: Combination) -> Json:
    """Return the pipeline's values that reach a TaskRun although its spec cannot carry them."""
    arguments = call.arguments(combination)
    scope = arguments.left_open | {"context.pipelineTask.retries": call.scope["context.pipelineTask.retries"]}
    return scope | _propagated(call, arguments.scope) if call.node.task.task_spec else scope


def _propagated(call: StartingTask, given: Scope) -> Json:
    """Return the pipeline's values that an inline task names, or declares and is not given."""
    declared = {f"params.{param.name}": param.kind for param in call.callee.spec.params}
    unbound = {f"workspaces.{each.name}.{part}": "" for each in call.pipeline_spec.workspaces for part in UNFILLED}
    scope = call.scope | unbound
    places = (references.locate(reference, scope) for *_, reference in references.walk(_inline_spec(call)))
    named = [place[0] for place in places if place]
    wanted = [key for key in (*declared, *named) if key in scope and key not in given]
    return {key: scope[key] for key in wanted if declared.get(key) in (None, Shape.from_value(scope[key]).type)}
