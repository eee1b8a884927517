"""What a policy is, and what it can decide about a run or a task that is ready to start."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from baton.api.runs import Run
from baton.engine.changes import Change
from baton.engine.draft import StatusDraft
from baton.engine.plan import Wait
from baton.pipelines.graph import Node
from baton.pipelines.resolution.snapshot import PipelineInheritance, PipelineSnapshot
from baton.pipelines.scheduling.launch import Launch
from baton.pipelines.scheduling.schedule import Skip
from baton.pipelines.state import ChildEntry, PipelineState, TaskEntry


@dataclass(frozen=True)
class Start:
    """The decision that a policy has nothing against a start. The next policy is then asked."""

    reused: Mapping[int, ChildEntry] = field(default_factory=dict)
    """The combinations of a matrix that need not run, by index, each with what it gave before."""


@dataclass(frozen=True)
class Reuse:
    """The decision that a task need not run, since it has succeeded before."""

    entry: TaskEntry
    """What is recorded for the task, with its results."""


Decision = Start | Skip | Wait | Reuse


class Policy:
    """A rule about starting runs and tasks. It overrides the methods that it needs, which are in the order of a run.

    One is made for each plan, so what it must remember goes into the draft. Like any part of a plan it does no I/O, and
    may ask questions through `draft.observed`. Policies are asked in their order, until one decides other than `Start`.
    """

    def __init__(self, draft: StatusDraft[PipelineState], snapshot: PipelineSnapshot) -> None:
        self.draft = draft
        self.snapshot = snapshot

    def prepare(self, inherited: PipelineInheritance | None) -> Wait | None:
        """Store what the policy needs, as the run is resolved. `inherited` is what a child pipeline is handed.

        After a Wait the run is resolved afresh. It fails if that goes on for the operator's default timeout.
        """
        return None

    @property
    def queues_run(self) -> bool:
        """Whether the run may have to wait for its turn. Only then is `decide_run` called."""
        return False

    def decide_run(self) -> Start | Wait:
        """Decide whether the run starts. While it waits no timeout counts, and a request to stop ends it at once."""
        return Start()

    def maintain(self) -> None:
        """Keep what the run holds, once in each plan of a run that has started. It must ask no question."""

    def note_progress(self) -> None:
        """Take in which tasks have started or ended. It is called before and after ordinary tasks are decided."""

    def decide_task(self, launch: Launch, starting: Sequence[Launch]) -> Decision:
        """Decide about a task whose parents are done and whose guards hold. One that waits is decided again later.

        `starting` has the tasks that start together with it, and are not yet in the ledger.
        """
        return Start()

    @property
    def limits_children(self) -> bool:
        """Whether a child may have to wait for its turn. Only then are the next six methods called."""
        return False

    def check_room(self, node: Node) -> Wait | None:
        """Return what any further child of a task must wait for. It is asked often, so it must be quick."""
        return None

    def decide_child(self, launch: Launch, part: int) -> Wait | None:
        """Return what one child must wait for. The other combinations of its matrix may start without it."""
        return None

    def note_claim(self, node: Node, part: int) -> None:
        """Take in that a child's turn has come, and that it will start unless the check of its claim says otherwise."""

    def note_child(self, node: Node, part: int) -> None:
        """Take in that no policy has held a child back, so that this plan starts it."""

    def decide_retry(self) -> Wait | None:
        """Return what a retry must wait for, where that is a new child."""
        return None

    def conclude(self, queued: Collection[str], is_held_up: bool) -> None:
        """Store what the run holds and waits for, at the end of each plan that does not end it.

        `queued` has the tasks that wait for a turn, and `is_held_up` says whether any waits for something else.
        """

    @staticmethod
    def release(run: Run) -> list[Change]:
        """Return the changes that give up what a run which has ended still holds."""
        return []


def decide_task(policies: Sequence[Policy], launch: Launch, starting: Sequence[Launch]) -> Decision:
    """Return the first decision about a task that is not `Start`, or else `Start`."""
    for policy in policies:
        decision = policy.decide_task(launch, starting)
        if not isinstance(decision, Start):
            return decision
        launch.reused |= decision.reused
    return Start(launch.reused)
