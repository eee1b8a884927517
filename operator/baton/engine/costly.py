"""Doing the work whose cost a user chooses: in place while it is small, and otherwise as a question for a worker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar

from baton.api import effort
from baton.api.common import When
from baton.api.faults import Failure
from baton.api.reasons import Reason
from baton.engine.plan import Observed
from baton.engine.questions import CheckInput, Compute, EvaluateGuards
from baton.engine.refusals import Refusal
from baton.expressions import guards
from baton.expressions.references import Scope

P = ParamSpec("P")
T = TypeVar("T")


def check(read: Callable[Concatenate[Observed, P], T], observed: Observed, /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Return what `read` makes of an object and its definitions. Raise a Failure if that takes a worker too long.

    `read` is a function of a module. It may ask, but sees neither the object's parent nor its children.
    """
    if effort.is_metered():
        return read(observed, *args, **kwargs)
    run = observed.run
    answers = {question: answer for question, answer in observed.answers.items() if not isinstance(question, Compute)}
    alone = Observed(run, answers, replace(observed.settings, sampler=None))
    # Answers are only ever added, so their number tells one round from the next.
    inputs = len(answers), run.spec_as_kept, run.annotations, run.labels
    what = f"checking the {run.kind}"
    question: Compute[T] = CheckInput(observed.namespace, what, inputs, _read, (read, alone, args, kwargs))
    return _answer(observed, question, Reason.PIPELINE_VALIDATION_FAILED if "Pipeline" in run.kind else None)


def _read(read: Callable[..., T], observed: Observed, args: tuple[Any, ...], kwargs: dict[str, Any]) -> T:
    effort.spend_on_checking([observed.run.spec, observed.run.annotations])
    return read(observed, *args, **kwargs)


def evaluate_guards(
    observed: Observed, owner: str, when: Sequence[When], scope: Scope, evaluate: Callable[..., T], *args: object
) -> T:
    """Return `evaluate(scope, *args)`, where the scope has only the values that the guards refer to.

    `owner` names their task or step. Raise a Failure if the run has used up its time for guards.
    """
    given = guards.values_used(when, scope), *args
    if not when:
        return evaluate(*given)
    question = EvaluateGuards(observed.namespace, f"the guards of {owner}", given, evaluate, given)
    has_cel = any(guard.cel for guard in when)
    return _answer(observed, question, Reason.CEL_EVALUATION_FAILED if has_cel else Reason.PIPELINE_VALIDATION_FAILED)


def _answer(observed: Observed, question: Compute[T], reason: Reason | None) -> T:
    if question not in observed.answers:
        try:
            with observed.in_place.enforced():
                return question.function(*question.args)
        except effort.TooCostly:
            pass
    try:
        computed = observed.ask(question)
    except Refusal as refusal:
        if refusal.passing:
            raise
        raise Failure(reason or Reason.TASK_RUN_VALIDATION_FAILED, refusal.message) from None
    return computed.result()
