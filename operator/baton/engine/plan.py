"""What a plan is given and what it returns.

A plan does no I/O, yet reads as if it did:

    task = observed.ask(Get("Task", namespace, name))

The first time, there is no answer. `ask` raises `Unanswered`, which ends the plan, and the loop has the question
answered and calls the plan again from its start. The second time, `ask` returns. So a plan must change nothing outside
itself, and since each round costs a replay, it asks all that it can at once: see `Observed.need` and `at_once`.

Actions are carried out *before* the status is written, so each must be safe on the strength of the status that is
already stored, even if that is stale.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from baton.api.base import Json
from baton.api.effort import Allowance
from baton.api.memo import Memo
from baton.api.objects import STARTED
from baton.api.pods import Pod
from baton.api.reasons import Reason
from baton.api.resolver_settings import ResolverSettings, TektonInstall
from baton.api.resources import Resource
from baton.api.runs import Run
from baton.engine.changes import Change
from baton.engine.groups import Groups
from baton.engine.questions import Get, Question
from baton.engine.refusals import Obstacle
from baton.engine.tracing import Sampler

T = TypeVar("T")
Item = TypeVar("Item")

Action = Question[Any] | Change
Answers = Mapping[Question[Any], object]


@dataclass(frozen=True)
class Settings:
    """What the operator, or a command, has been configured with that bears on a plan."""

    timeout: str = "1h"
    service_account: str = "default"
    pod_template: Json = field(default_factory=dict)
    security_context: Json = field(default_factory=dict)
    """The default for the containers of steps and sidecars."""
    retry: Sequence[Json] = ()
    """The retry rules of tasks that do not have the option."""
    resources: Json = field(default_factory=dict)
    """The requests and limits of containers that have none, by the keys of Tekton's setting."""
    workspace_binding: Json = field(default_factory=dict)
    """The binding, without a name, of each workspace that a task requires and is not given."""
    managed_by_label: str = ""
    """The `app.kubernetes.io/managed-by` label of every pod. With "", a pod has its run's, or else `baton`."""
    disable_inline_spec: frozenset[str] = frozenset()
    """The kinds, in lower case, that may hold no inline spec."""
    autoscaler_eviction: bool = False
    """Whether an autoscaler may evict a task's pod to save its node."""
    image_pull_wait: float | None = None
    """How long an image that cannot be pulled is waited for. With None, that is `stuck_wait`."""
    stuck_wait: float = 30
    node_lost_wait: float = 60
    resolver_namespaces: frozenset[str] = frozenset()
    resolvers: ResolverSettings | None = None
    """How remote definitions are fetched. With None, nothing is fetched from outside the cluster."""
    tekton: TektonInstall | None = None
    """Where Tekton is installed. With None, no VerificationPolicy is looked for."""
    sampler: Sampler | None = None
    """Which runs are traced, or None if traces are off."""
    steps_start_together: bool = True
    """Whether a pod's containers start together, as under a kubelet, so that the first step can wait for the rest."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """For `baton run`: the tasks to skip, of a run with no parent, and why."""
    way_in: str = "`kubectl exec -it -n {namespace} {pod} -c {container} -- sh`"
    """How a person gets into a step that is held."""
    max_runs: int = 0
    """How many top-level runs of a namespace may be at work at once, or 0 for any number."""
    max_runs_by_namespace: Mapping[str, int] = field(default_factory=dict)
    ageing: float = 6 * 3600
    """How many seconds of age are worth one PriorityClass in a line."""
    root: str = ""
    """For steps that run with no container: every path that a pod is given lies under ROOT/POD."""

    def most_runs_in(self, namespace: str) -> int:
        """Return the limit on a namespace's runs, or 0 if it has none."""
        return self.max_runs_by_namespace.get(namespace, self.max_runs)


class Unanswered(Exception):
    """Ends a plan that lacks these answers. Only the loop and `attempt_at_once` catch it."""

    def __init__(self, questions: Sequence[Question[Any]]) -> None:
        self.questions = questions


@dataclass
class Observed:
    """All that a plan knows. Any of it may be stale, but for the answers."""

    run: Run
    answers: Answers = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    parent: Run | None = None
    children: Mapping[str, Resource] = field(default_factory=dict)
    """By UID: those that the run has recorded, and those that merely say that they are its own."""
    departed: Mapping[str, Resource] = field(default_factory=dict)
    """By UID: the last state of children that have left the watch. That alone does not show that they are gone."""
    in_place: Allowance = field(default_factory=Allowance, kw_only=True)
    """How much costly work this plan may still do itself, before it asks a worker to."""
    groups: Groups = field(default_factory=Groups)
    worked_out: Memo = field(default_factory=Memo)
    """What `once` has kept. Like the answers, it lasts for one reconcile."""

    @property
    def namespace(self) -> str:
        return self.run.namespace

    @property
    def pods(self) -> Mapping[str, Pod]:
        """The children of a TaskRun."""
        return cast("Mapping[str, Pod]", self.children)

    @property
    def child_runs(self) -> Mapping[str, Run]:
        """The children of a PipelineRun."""
        return cast("Mapping[str, Run]", self.children)

    def departed_run(self, uid: str) -> Run | None:
        """Return the last state of a PipelineRun's child that has left the watch."""
        return Run.viewing(self.departed[uid]) if uid in self.departed else None

    def need(self, *questions: Question[Any]) -> None:
        """Have all of these answered in one round."""
        if missing := [question for question in questions if question not in self.answers]:
            raise Unanswered(missing)

    def ask(self, question: Question[T]) -> T:
        """Return the answer to a question, or raise the Obstacle that it met."""
        self.need(question)
        answer = self.answers[question]
        if isinstance(answer, Obstacle):
            raise answer.with_traceback(None)
        return cast(T, answer)

    def get_run(self, kind: str, name: str) -> Run | None:
        """Ask for a run of this namespace."""
        found = self.ask(Get(kind, self.namespace, name))
        return Run.viewing(found) if found else None

    def once(self, name: str, job: Callable[[], T], given: object = None) -> T:
        """Return the result of a costly job, which is kept for the plan's replays.

        It may depend only on the run's spec and annotations, the answers and `given`. The annotation that says that
        the run has started does not count, since the same reconcile adds it.
        """
        annotations = {**self.run.annotations, STARTED: ""}
        return self.worked_out.recall(name, (self.run.spec_as_kept, annotations, given), job)


@dataclass(frozen=True)
class Wait:
    """The decision that a run or a task cannot go on yet, with what it waits for."""

    message: str
    """What it waits for, as people will read it in the run's condition."""
    reason: Reason = Reason.PENDING
    """The reason of that condition, if it is the whole run that waits."""
    poll: float | None = None
    """In how many seconds to decide again. With None, only a change to what the run watches does that."""
    is_for_a_turn: bool = False
    """Whether others are ahead of it. Such a wait uses up neither a task's timeout nor the default one."""


@dataclass(frozen=True)
class Plan:
    """What a run is to do next: the changes to make, and then the status to store."""

    status: Json | None = None
    """None leaves the status as it is."""
    changes: Sequence[Change] = ()
    wake: float | None = None
    """When to look again even if nothing changes."""
    crash: str = ""
    """For the log: where the plan raised an exception, which it has dealt with by failing the run."""


Planner = Callable[[Observed, float], Plan]
"""Returns the plan for what is observed at a time. It may raise `Unanswered`."""


def attempt_at_once(job: Callable[[Item], T], items: Iterable[Item]) -> list[T | Obstacle]:
    """Return `job(item)` for each item, or the Obstacle that it met. Whatever the jobs ask is asked in one round."""
    outcomes: list[T | Obstacle] = []
    questions: list[Question[Any]] = []
    for item in items:
        try:
            outcomes.append(job(item))
        except Obstacle as obstacle:
            outcomes.append(obstacle)
        except Unanswered as unanswered:
            questions += unanswered.questions
    if questions:
        raise Unanswered(questions)
    return outcomes


def at_once(job: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """Return `job(item)` for each item, or raise the first Obstacle. Whatever the jobs ask is asked in one round."""
    results: list[T] = []
    for outcome in attempt_at_once(job, items):
        if isinstance(outcome, Obstacle):
            raise outcome
        results.append(outcome)
    return results
