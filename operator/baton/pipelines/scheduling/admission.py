"""Putting each child to the policies that make children take turns, and keeping account of which tasks wait for one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from baton.engine.draft import StatusDraft
from baton.engine.plan import Unanswered, Wait, at_once
from baton.pipelines.graph import Node
from baton.pipelines.scheduling.decisions import Policy
from baton.pipelines.scheduling.launch import Launch
from baton.pipelines.state import PipelineState


class Admission:
    """Decides which children of a run may be made now. For most runs no policy takes part, and all may."""

    def __init__(self, record: StatusDraft[PipelineState], policies: Sequence[Policy]) -> None:
        self._record = record
        self._policies = [policy for policy in policies if policy.limits_children]
        self.waits: dict[str, Wait] = {}
        """What each task waits for before it can make a child."""

    @property
    def is_limited(self) -> bool:
        return bool(self._policies)

    @property
    def queued(self) -> list[str]:
        """The tasks that wait for a turn."""
        return [name for name, wait in self.waits.items() if wait.is_for_a_turn]

    def check_room(self, node: Node) -> Wait | None:
        """Return what any further child of a task must wait for."""
        return next(filter(None, (policy.check_room(node) for policy in self._policies)), None)

    def admit(self, launch: Launch, parts: Iterable[int]) -> tuple[list[int], Wait | None]:
        """Return the parts that may start, and what the first of the others waits for.

        What the policies ask about the parts is asked in one round.
        """
        admitted: list[int] = []
        waits: list[Wait] = []

        def while_there_is_room() -> Iterator[int]:
            for part in parts:
                if wait := self.check_room(launch.node):
                    waits.append(wait)
                    return
                yield part

        def decide(part: int) -> None:
            if wait := self._decide_child(launch, part):
                self._record.note_wait(wait)
                waits.append(wait)
                return
            for policy in self._policies:
                policy.note_child(launch.node, part)
            admitted.append(part)

        at_once(decide, while_there_is_room())
        return admitted, next(iter(waits), None)

    def _decide_child(self, launch: Launch, part: int) -> Wait | None:
        """Return what one child must wait for. If that is only the check of its claim, tell the policies so."""
        try:
            wait = next(filter(None, (policy.decide_child(launch, part) for policy in self._policies)), None)
        except Unanswered:
            self._note_claim(launch.node, part)
            raise
        if wait and not wait.is_for_a_turn:
            self._note_claim(launch.node, part)
        return wait

    def _note_claim(self, node: Node, part: int) -> None:
        for policy in self._policies:
            policy.note_claim(node, part)

    def decide_retry(self, task: str) -> Wait | None:
        """Return what a new child must wait for before it takes the place of one that failed."""
        if wait := next(filter(None, (policy.decide_retry() for policy in self._policies)), None):
            self._record.note_wait(wait)
            self.waits[task] = wait
        return wait

    def conclude(self) -> None:
        """Have the policies store what the run holds and waits for."""
        queued = self.queued
        for policy in self._policies:
            policy.conclude(queued, is_held_up=len(queued) < len(self.waits))
