"""Settings as frozen dataclasses, checked against their annotations."""

import dataclasses
import math
import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from zoo.errors import InputError, listing, unknown


def number(default: Any, low: float, high: float = math.inf) -> Any:
    """A numeric field with its range, both ends included."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def names(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def _implied(kind: Any, values: Mapping[str, Any]) -> Mapping[str, Any]:
    """One setting may stand for several."""
    return kind.implied_by(values) if hasattr(kind, "implied_by") else {}


def still_open(kind: Any, suggested: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    """The suggestions, of a preset or the data, that a wish like `paper=true` does not settle."""
    settled = _implied(kind, asked)
    return {key: value for key, value in suggested.items() if key not in settled}


def as_json(settings: Any) -> dict[str, Any]:
    return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(settings).items()}


def as_text(value: Any) -> str:
    """A list as the command line gives it."""
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def make[T](kind: type[T], values: Mapping[str, Any]) -> T:
    """Build settings, naming the valid choices for a key or value that is not one."""
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    for key in values.keys() - fields.keys():
        raise unknown("setting", key, fields)
    values = {**_implied(kind, values), **values}
    return kind(**{key: _checked(fields[key], value) for key, value in values.items()})


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    kind: Any = field.type
    if kind == tuple[int, ...]:
        items = value.replace(",", " ").split() if isinstance(value, str) else value or []
        texts = [str(x) for x in (items if isinstance(items, list | tuple) else [items])]
        low, high = field.metadata["range"]
        if all(re.fullmatch(r"none|\d{1,9}", text) for text in texts):
            counts = tuple(int(text) for text in texts if text != "none")
            if all(low <= count <= high for count in counts):
                return counts
        wanted = f"none, or a list of integers from {low} to {high}"
    elif "range" in field.metadata:
        low, high = field.metadata["range"]
        is_number = isinstance(value, Integral if kind is int else Real) and type(value) is not bool
        if is_number and low <= value <= high and math.isfinite(value):
            return kind(value)
        wanted = f"{'an integer' if kind is int else 'a number'} from {low:g}"
        wanted += f" to {high:g}" if high < math.inf else " up"
    elif get_origin(kind) is Literal:
        if value in get_args(kind):
            return value
        wanted = f"one of {listing(get_args(kind))}"
    elif get_origin(kind) is tuple:
        choices = get_args(get_args(kind)[0])
        items = value.replace(",", " ").split() if isinstance(value, str) else value or []
        if isinstance(items, list | tuple) and all(item in (*choices, "none") for item in items):
            return tuple(choice for choice in choices if choice in items)
        wanted = f"none, or any of {listing(choices)}"
    elif kind is str:
        return as_text(value)
    else:
        if isinstance(value, bool):
            return value
        wanted = "true or false"
    raise InputError(f"The setting {field.name} must be {wanted}, not {value!r}.")
