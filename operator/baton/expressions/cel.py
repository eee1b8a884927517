"""CEL guards. A reference's value is bound as a variable, so whatever it holds it stays data."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Any

from cel_expr_python import cel

from baton.api import limits
from baton.expressions import references
from baton.expressions.references import ExpressionError, Reference, Scope

# CEL's comments and string literals. In a raw one, a backslash escapes nothing.
LITERAL = re.compile(
    r"""//[^\n]*
    | (?P<raw>[bB]?[rR][bB]?) (?P<q1>'''|\"""|'|") (?P<plain>.*?) (?P=q1)
    | (?P<bytes>[bB]?) (?P<q2>'''|\"""|'|") (?P<escaped>(?:\\.|[^\\])*?) (?P=q2)""",
    re.VERBOSE | re.DOTALL,
)
MACRO = re.compile(r"\.\s*(map|filter|all|exists|exists_one)\s*\(")
ITERATIONS = 10_000
"""The library's own budget for all the loops of one evaluation."""


@dataclass(frozen=True)
class Program:
    expression: Any
    references: tuple[Reference, ...]
    weight: int
    """At most how many times evaluation can go over each byte of its input."""


@functools.cache
def _environment() -> Any:
    return cel.NewEnv(variables={"_values": cel.Type.List(cel.Type.STRING)})


def _bind(literal: re.Match[str]) -> str:
    """Turn 'a$(x)b' into ('a' + _values[0] + 'b')."""
    if literal[0].startswith("//"):
        return ""
    quote, prefix = literal["q1"] or literal["q2"], literal["raw"] or literal["bytes"]
    parts = (literal["plain"] or literal["escaped"] or "").split("\0")
    if len(parts) == 1:
        return literal[0]
    terms = [f"_values[{part}]" if n % 2 else prefix + quote + part + quote for n, part in enumerate(parts) if part]
    return f"({' + '.join(terms)})"


def _weight(source: str) -> int:
    code = LITERAL.sub("", source)
    macros = MACRO.findall(code)
    growth = int((code.count("+") + 1) ** macros.count("map"))
    return growth * min(ITERATIONS, int(((code.count(",") + 1) * growth) ** len(macros)))


def _cause(error: object) -> str:
    line = str(error).partition("\n")[0]
    return re.sub(r"^[A-Z_]+: (ERROR: <input>:-?\d+:-?\d+: )?| \[[A-Z_]+\]$| \(in container ''\)", "", line)


@functools.lru_cache(512)
def compile(source: str) -> Program:
    if len(source) > limits.CEL_LENGTH:
        raise ExpressionError(f"the CEL expression has {len(source)} characters; the limit is {limits.CEL_LENGTH}")
    found: list[Reference] = []

    def number(reference: Reference) -> str:
        found.append(reference)
        return f"\0{len(found) - 1}\0"

    bound = LITERAL.sub(_bind, references.replace(source, number))
    if "\0" in bound:
        stray = found[int(bound.split("\0")[1])].text
        raise ExpressionError(f"in CEL, {stray} must stand inside quotes, as in '{stray}'")
    try:
        expression = _environment().compile(bound)
    except RuntimeError as error:
        raise ExpressionError(f"invalid CEL: {_cause(error)}") from None
    if expression.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise ExpressionError("the CEL expression must give true or false")
    program = Program(expression, tuple(found), _weight(bound))
    _check_cost(program, len(source))
    return program


def _check_cost(program: Program, length: int) -> None:
    if program.weight * length > limits.CEL_COST:
        raise ExpressionError(f"the CEL expression could cost more than the limit of {limits.CEL_COST}")


def evaluate(source: str, scope: Scope) -> bool:
    program = compile(source)
    values = [references.text(reference.text, scope) for reference in program.references]
    _check_cost(program, len(source) + sum(map(len, values)))
    try:
        outcome = program.expression.eval(data={"_values": values})
    except RuntimeError as error:
        raise ExpressionError(f"CEL failed: {_cause(error)}") from None
    if outcome.type() == cel.Type.ERROR:
        raise ExpressionError(f"CEL failed: {_cause(outcome.value())[:300]}")
    if outcome.type() != cel.Type.BOOL:
        raise ExpressionError("the CEL expression must give true or false")
    return bool(outcome.value())
