"""Widths: how many children of a matrix, or of a whole run, may be at work at once.

Both lie within one run, whose status is written on condition that it has not changed. So counting is enough.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection

from baton.api import approval
from baton.engine.plan import Wait
from baton.engine.tickets import HELD_BACK, LineKind
from baton.pipelines.graph import Node
from baton.pipelines.options import MAX_PARALLEL
from baton.pipelines.scheduling.decisions import Policy

NAMES_STORED = 100


class Widths(Policy):
    """Holds children back under `maxParallel` and `baton.dev/max-parallel`."""

    @property
    def limits_children(self) -> bool:
        return self.snapshot.has_widths

    @functools.cached_property
    def _at_work(self) -> dict[str, set[int]]:
        """The parts of each task that have started and not ended, with those that this plan starts."""
        tasks = self.draft.state.tasks
        return {
            name: {part for part, child in enumerate(tasks[name].children) if child.is_running}
            for name in self.draft.state.running()
        }

    @functools.cached_property
    def _of_the_run(self) -> set[tuple[str, int]]:
        """The children that count against the run's width. An approval does no work, and does not."""
        return {(name, part) for name, parts in self._at_work.items() if self._counts(name) for part in parts}

    def _counts(self, task: str) -> bool:
        return self.snapshot.kinds[task].kind != approval.KIND

    def check_room(self, node: Node) -> Wait | None:
        own, whole = self.snapshot.tasks[node.name].options.max_parallel, self.snapshot.options.max_parallel
        if own and len(self._at_work.get(node.name, ())) >= own:
            return _wait("maxParallel", own)
        if whole and len(self._of_the_run) >= whole and self._counts(node.name):
            return _wait(MAX_PARALLEL, whole)
        return None

    def note_claim(self, node: Node, part: int) -> None:
        """Keep room for the child, or more would claim their locks than can start, only to give them up again."""
        self.note_child(node, part)

    def note_child(self, node: Node, part: int) -> None:
        if self._counts(node.name):
            self._of_the_run.add((node.name, part))
        self._at_work.setdefault(node.name, set()).add(part)

    def conclude(self, queued: Collection[str], is_held_up: bool) -> None:
        narrowed = (name for name in queued if self.check_room(self.snapshot.graph.nodes[name]))
        self.draft.notes[HELD_BACK] = " ".join(itertools.islice(narrowed, NAMES_STORED))


def _wait(name: str, width: int) -> Wait:
    return Wait(f"for {LineKind.WIDTH.describe(name)} (limit {width})", is_for_a_turn=True)
