"""The base of every model, and the one way that a manifest becomes a model."""

from __future__ import annotations

import contextlib
import copy
import functools
import operator
import re
import types
import typing
from decimal import Decimal
from typing import Annotated, Any, NamedTuple, TypeVar

import durationpy
import orjson
import pydantic
from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema
from pydantic.alias_generators import to_camel

from baton.api import empty, limits, spelling
from baton.api.faults import Fault, Malformed, Path, unknown_field

Json = dict[str, Any]
Value = str | list[str] | dict[str, str]
OPEN = {"x-kubernetes-preserve-unknown-fields": True}
TEXT = {"x-text": True, **OPEN}
"""The schema of text. It has no type, and the CRDs say in its description that it is a string."""
SEE = "see docs/compatibility.md"
DEPENDED_ON = (
    *("params", "results", "workspaces", "tasks", "finally", "steps", "matrix", "properties"),
    *("taskSpec", "taskRef", "pipelineSpec", "pipelineRef", "ref", "stepTemplate"),
)
STAND_INS = {"name": "unnamed", "value": "", "mountPath": "/", "pipelineTaskName": "unnamed"}
"""For the fields that are required."""
DURATION = re.compile(r"0|((\d{1,12}(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+")
DAYS = re.compile(r"(\d+(?:\.\d+)?)d")


class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(alias_generator=to_camel, defer_build=True)

    def dump(self) -> Json:
        """Return the v1 form, without what is unset."""
        return self.model_dump(by_alias=True, exclude_defaults=True)

    def rename(self, **new_names: str) -> None:
        """Move v1beta1 fields to their v1 names."""
        for old, new in new_names.items():
            if value := getattr(self, old):
                if getattr(self, new):
                    raise ValueError(f"{to_camel(old)} and {to_camel(new)} are two names for one field; use one")
                setattr(self, new, value)
                setattr(self, old, None)


class Outline(pydantic.BaseModel):
    """The fields that Baton relies on in JSON that a program wrote. Nothing is converted, and others are ignored."""

    model_config = pydantic.ConfigDict(alias_generator=to_camel, strict=True, defer_build=True)

    @classmethod
    def read(cls, value: object) -> typing.Self:
        """Return these fields of decoded JSON. Raise a ValueError that names the first wrong one, and quotes none."""
        try:
            return cls.model_validate(value)
        except pydantic.ValidationError as error:
            raise ValueError(first_problem(error)) from None


def first_problem(error: pydantic.ValidationError) -> str:
    """Return which field is the first that is wrong, and why, without its value."""
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))[:200] or 'the value'}: {first['msg']}"


def field(description: str, default: Any = None, **options: Any) -> Any:
    if default in ([], {}):
        shared = empty.LIST if default == [] else empty.DICT
        return pydantic.Field(default_factory=lambda: shared, description=description, **options)
    return pydantic.Field(default, description=description, **options)


def required(description: str) -> Any:
    return pydantic.Field(description=description)


def refused(what: str) -> Any:
    """Declare a field of Tekton's that Baton lacks. The schema keeps it, so that the refusal can say why."""
    return pydantic.Field(None, description=f"Refused: {what} are not supported.", json_schema_extra={"refused": what})


def _text(value: Any) -> Any:
    return orjson.dumps(value).decode() if isinstance(value, bool | int | float) else value


def _value(value: Any) -> Value:
    def item(each: Any) -> str:
        if not isinstance(each := _text(each), str):
            raise ValueError("must be a string, an array of strings or an object of strings")
        return each

    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if any(isinstance(each, dict | list) for each in members):  # Tekton takes nested JSON as text
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
    if isinstance(value, list):
        return [item(each) for each in value]
    return {key: item(each) for key, each in value.items()} if isinstance(value, dict) else item(value)


@functools.lru_cache(256)
def seconds(duration: str) -> float:
    return float(durationpy.from_str(duration).total_seconds())


def without_days(duration: str) -> str:
    """Return a duration with its days in hours, as Tekton needs them. Raise a ValueError if it is no duration."""
    in_hours = DAYS.sub(lambda days: f"{Decimal(days[1]) * 24}h", duration[:33])
    if len(duration) > 32 or not DURATION.fullmatch(in_hours):
        raise ValueError(f'"{duration[:64]}" is not a duration such as 90s, 1h30m or 7d')
    return in_hours


def _duration(text: str) -> str:
    try:
        well_formed = len(text) < 64 and DURATION.fullmatch(text)
        if well_formed and seconds(text) < 1e10:
            return text
    except (ValueError, OverflowError):
        pass
    raise ValueError(f'"{text[:64]}" is not a duration such as 90s or 1h30m')


def value_type(value: Value) -> str:
    if isinstance(value, str):
        return "string"
    return "array" if isinstance(value, list) else "object"


# These three are untyped in the CRDs, so that an unquoted `true` or `3` gets as far as the models.
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema(TEXT)]
Duration = Annotated[str, BeforeValidator(_text), AfterValidator(_duration), WithJsonSchema(TEXT)]
AnyValue = Annotated[Any, PlainValidator(_value), WithJsonSchema(OPEN)]
Kubernetes = Annotated[Json, WithJsonSchema({"type": "object", **OPEN})]
"""A Kubernetes type. The API server checks it, strictly, when the pod or claim is created."""
Inline = WithJsonSchema({"type": "object", "x-kubernetes-map-type": "atomic", **OPEN})

M = TypeVar("M", bound=Model)


def parse(model: type[M], raw: Any, path: Path = ("spec",)) -> tuple[M | None, list[Fault]]:
    """Return the model and its faults.

    Most faults still give a model, without what is wrong, so that checks can go on.
    """
    faults: list[Fault] = []
    _check_text(raw, path, faults)
    if faults:
        return None, faults
    tidy = _tidy(model, raw, path, faults)
    try:
        return model.model_validate(tidy), faults
    except pydantic.ValidationError as error:
        problems = error.errors(include_url=False)
    for problem in problems[: limits.FAULTS]:
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
        message = re.sub("a valid dictionary.*", "an object", message).replace("Field required", "is required")
        faults.append(Malformed((*path, *problem["loc"]), message))
    return _without(model, tidy, [problem["loc"] for problem in problems]), faults


def _without(model: type[M], tidy: Any, wrong: list[Path]) -> M | None:
    """Return the model without the fields that are wrong, unless so much depends on one that the rest would seem wrong
    too.
    """
    tidy = copy.deepcopy(tidy)
    for path in sorted(wrong, key=len, reverse=True):
        named = [index for index, part in enumerate(path) if isinstance(part, str)]
        if not named or path[named[-1]] in DEPENDED_ON:
            return None
        holder, name = functools.reduce(operator.getitem, path[: named[-1]], tidy), str(path[named[-1]])
        holder.pop(name, None)
        if name in STAND_INS:
            holder[name] = STAND_INS[name]
    with contextlib.suppress(pydantic.ValidationError):
        return model.model_validate(tidy)
    return None


def _check_text(raw: Any, path: Path, faults: list[Fault]) -> None:
    """Report each NUL in the text of a manifest.

    No process can be given a NUL, which leaves it free for marking references that are settled later.
    """
    if isinstance(raw, dict | list):
        if len(path) > limits.NESTING:
            faults.append(Fault(path[:8], f"is nested more than {limits.NESTING} deep"))
            return
        for key, value in raw.items() if isinstance(raw, dict) else enumerate(raw):
            if not isinstance(value, str) or "\0" in value:
                _check_text(value, (*path, key), faults)
    elif isinstance(raw, str) and "\0" in raw:
        faults.append(Fault(path, "holds a NUL character, which no step can be given"))


def inner_model(annotation: Any) -> type[Model] | None:
    """Return the model inside `M`, `M | None`, `list[M]` or `dict[str, M]`."""
    if isinstance(annotation, type) and not isinstance(annotation, types.GenericAlias):
        return annotation if issubclass(annotation, Model) else None
    return next(filter(None, map(inner_model, typing.get_args(annotation))), None)


def nested_models(model: type[Model]) -> dict[str, type[Model]]:
    """Return the model of each field that holds one, or a list of them, by the field's name in lower case."""
    return {name.lower(): each.model for name, each in _fields(model).items() if each.model and not each.is_map}


def refusal(info: pydantic.fields.FieldInfo) -> str:
    return str(info.json_schema_extra["refused"]) if isinstance(info.json_schema_extra, dict) else ""


def _is_kubernetes(annotation: Any) -> bool:
    return annotation == Json or any(map(_is_kubernetes, typing.get_args(annotation)))


class _Field(NamedTuple):
    model: type[Model] | None
    is_map: bool
    kubernetes_type: str
    refusal: str


@functools.cache
def _fields(model: type[Model]) -> dict[str, _Field]:
    return {
        info.alias or name: _Field(
            model=inner_model(info.annotation),
            is_map=typing.get_origin(info.annotation) is dict,
            kubernetes_type=spelling.type_of(model.__name__, info.alias or name)
            if _is_kubernetes(info.annotation)
            else "",
            refusal=refusal(info),
        )
        for name, info in model.model_fields.items()
    }


def _tidy(model: type[Model], raw: Any, path: Path, faults: list[Fault]) -> Any:
    """Drop nulls, mend letter case as Tekton does, and report the fields that are unknown or refused."""
    if isinstance(raw, list):
        return [_tidy(model, item, (*path, index), faults) for index, item in enumerate(raw)]
    if not isinstance(raw, dict):
        return raw
    fields = _fields(model)
    tidy: Json = {}
    for key, value in raw.items():
        where = (*path, key)
        name = key
        if name not in fields:
            name = next((known for known in fields if known.lower() == str(key).lower()), "")
            if not name or name in raw:
                if len(faults) < limits.FAULTS:
                    faults.append(unknown_field(path, key, fields))
                continue
            faults.append(Fault(where, f'read as "{name}"', warning=True))
        if value is None:
            continue
        declared = fields[name]
        if declared.refusal:
            if value:
                faults.append(Fault(where, f"{declared.refusal} are not supported; {SEE}"))
                tidy[name] = True  # so that no check asks for what it stood in for
        elif declared.model and declared.is_map and isinstance(value, dict):
            tidy[name] = {k: _tidy(declared.model, v or {}, (*where, k), faults) for k, v in value.items()}
        elif declared.kubernetes_type:
            tidy[name] = spelling.mended(value, declared.kubernetes_type, where, faults)
        elif declared.model:
            tidy[name] = _tidy(declared.model, value, where, faults)
        else:
            tidy[name] = value
    return tidy
