"""The typed view of a PipelineRun, a TaskRun or a CustomRun."""

from __future__ import annotations

from typing import NamedTuple

from baton.api import folding
from baton.api.attempts import AttemptEntry
from baton.api.base import Json
from baton.api.objects import CANCEL_NOW, MANAGER, REASON, V1, moment
from baton.api.reasons import Outcome
from baton.api.resources import Resource, Truth

FINAL = (Truth.TRUE, Truth.FALSE)


class ChildName(NamedTuple):
    """One entry of `status.childReferences`."""

    kind: str
    name: str
    task: str


class Run(Resource):
    __slots__ = ()

    def unfolded(self) -> Run:
        """Return a view of the run as the API server has it. The operator's cache has large ones folded."""
        return Run(folding.unfolded(self.raw))

    # What was asked for

    @property
    def spec(self) -> Json:
        """The whole of its spec. If the run is folded, each reading decodes it."""
        return folding.whole_part(self.raw, "spec")

    @property
    def spec_as_kept(self) -> object:
        """Its spec in a form that is only of use to tell whether it has changed, and that takes no decoding."""
        return self._settings, folding.texts_in(self.raw, "spec")

    @property
    def _settings(self) -> Json:
        """The fields of its spec that are never folded."""
        return self.raw.get("spec") or {}

    @property
    def requested_status(self) -> str:
        """The `spec.status` by which someone holds, stops or cancels the run."""
        status: str = self._settings.get("status") or ""
        return "Cancelled" if status == "CancelledRunFinally" and self.annotation(CANCEL_NOW) else status

    @property
    def is_pending(self) -> bool:
        return self.requested_status == f"{self.kind}Pending"

    @property
    def status_message(self) -> str:
        """Why it was cancelled, if whoever did so has said."""
        return self._settings.get("statusMessage") or ""

    @property
    def frozen_spec(self) -> Json:
        """The part of its spec that no edit changes once it has started."""
        return {key: value for key, value in self.spec.items() if key not in ("status", "statusMessage")}

    @property
    def managed_by(self) -> str:
        return self._settings.get("managedBy") or ""

    @property
    def service_account(self) -> str:
        """The service account that it names, in the spelling of either API version."""
        template = self._settings.get("taskRunTemplate") or {}
        return template.get("serviceAccountName") or self._settings.get("serviceAccountName") or ""

    @property
    def priority_class(self) -> str:
        """The PriorityClass that a TaskRun's pod template names."""
        return str((self._settings.get("podTemplate") or {}).get("priorityClassName") or "")

    @property
    def reference(self) -> Json | None:
        """Its `pipelineRef` or `taskRef`, to parse into a model."""
        return self._settings.get("pipelineRef" if self.kind == "PipelineRun" else "taskRef")

    @property
    def pipeline_spec(self) -> Json:
        """Its inline pipeline, or else the one that its controller copied into its status, to parse into a model."""
        return self.spec.get("pipelineSpec") or self.status.get("pipelineSpec") or {}

    @property
    def given_params(self) -> Json:
        """The value of each param in its spec, by its name."""
        return {each["name"]: each.get("value", "") for each in self.spec.get("params") or ()}

    @property
    def has_timeout(self) -> bool:
        return "timeout" in self._settings

    def as_owner(self) -> Json:
        """Return the owner reference for an object that this run makes.

        A run that names Baton may be beside Tekton, which reconciles any child's controller whatever its `managedBy`.
        So there the reference says `controller: false`, and only Baton takes it for one.
        """
        owner = {"apiVersion": V1, "kind": self.kind, "name": self.name, "uid": self.uid}
        return owner | {"controller": self.managed_by != MANAGER}

    # What has become of it

    @property
    def status_annotations(self) -> Json:
        """All that Baton has stored in `status.annotations`."""
        return self.status.get("annotations") or {}

    def stored(self, key: str) -> str:
        """Return what Baton has noted under a key of `status.annotations`, or "" if it has noted nothing."""
        notes = self.status.get("annotations")
        return notes.get(key) or "" if notes else ""

    @property
    def has_ended(self) -> bool:
        conditions = self.status.get("conditions")
        return conditions[0].get("status") in FINAL if conditions else False

    @property
    def exact_reason(self) -> str:
        """The reason in its condition, or the more exact one for which that only says `Failed`."""
        return self.stored(REASON) or self.condition.reason

    @property
    def outcome(self) -> Outcome:
        if not self.has_ended:
            return Outcome.RUNNING
        return Outcome.SUCCEEDED if self.condition.is_true else Outcome.for_failure(self.condition.reason)

    @property
    def start_time(self) -> str:
        return self.status.get("startTime") or ""

    @property
    def completion_time(self) -> str:
        return self.status.get("completionTime") or ""

    @property
    def end_timestamp(self) -> str:
        """When it ended. Another controller may have left that out, and then this is when it was created."""
        return self.completion_time or self.creation_timestamp

    @property
    def ended_at(self) -> float:
        """The same as `end_timestamp`, in Unix seconds."""
        return moment(self.end_timestamp)

    @property
    def results(self) -> Json:
        """The value of each result, by its name."""
        return {result["name"]: result.get("value", "") for result in self.status.get("results") or ()}

    @property
    def span_context(self) -> object:
        """What its status says of its span, which another controller may have written in any shape."""
        return self.status.get("spanContext")

    @property
    def artifacts(self) -> Json:
        return self.status.get("artifacts") or {}

    @property
    def pod_name(self) -> str:
        """The pod of a TaskRun's present attempt."""
        return self.status.get("podName") or ""

    @property
    def attempts(self) -> list[AttemptEntry]:
        """The status of each attempt, with the present one last."""
        return [AttemptEntry(each) for each in (*(self.status.get("retriesStatus") or ()), self.status)]

    @property
    def retry_count(self) -> int:
        """How many of a TaskRun's attempts came before the present one."""
        return len(self.status.get("retriesStatus") or ())

    def at_previous_attempt(self) -> Run:
        """Return a view of a retried TaskRun as it stood when the attempt before the present one ended."""
        return self.with_status(self.status["retriesStatus"][-1])

    @property
    def has_step_states(self) -> bool:
        """Whether a TaskRun's status tells of the steps of its present attempt, as it does once the pod is seen."""
        return "steps" in self.status

    @property
    def first_step_start(self) -> str:
        """When the first step's container of a TaskRun's present attempt started, or "" if none has."""
        states = (step.get("running") or step.get("terminated") or {} for step in self.status.get("steps", ()))
        return min((state["startedAt"] for state in states if state.get("startedAt")), default="")

    @property
    def child_names(self) -> list[ChildName]:
        references = self.status.get("childReferences") or ()
        return [ChildName(each.get("kind", ""), each["name"], each.get("pipelineTaskName", "")) for each in references]

    @property
    def filled_guards(self) -> dict[str, list[Json]]:
        """The guards of each task that was started or skipped, with their values filled in, to parse into models."""
        started = reversed(self.status.get("childReferences") or ())
        found = {each["pipelineTaskName"]: each.get("whenExpressions") or [] for each in started}
        return found | {
            each["name"]: each.get("whenExpressions") or [] for each in self.status.get("skippedTasks") or ()
        }

    @property
    def skip_reasons(self) -> dict[str, str]:
        """Why each of a PipelineRun's skipped tasks was skipped, by the task's name."""
        return {each["name"]: each["reason"] for each in self.status.get("skippedTasks") or ()}
