"""One attribute: yes or no, a number in a range, or one of some choices."""

import contextlib
import functools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from zoo.conditions.classes import fold
from zoo.errors import InputError, listing

YES_NO = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
MOST_CHOICES = 1000
DECIMAL_COMMA = re.compile(r",(?!\d{3}$)|(?<!\d0),(?<=0,)")  # not that of 1,250


@dataclass(frozen=True)
class Attribute:
    """Its value in a row is a number: 1 for yes, 0 or -1 for no, and a choice's position."""

    name: str
    kind: str  # "yes_no", "number" or "choice"
    low: float
    high: float
    usual: float  # for a request that leaves it out
    choices: tuple[str, ...] = ()

    @classmethod
    def described(cls, name: str, spec: Any) -> Self:
        """From `bool`, a tuple (low, high), a list of choices, or what `card` gives."""
        if isinstance(spec, Mapping):
            plain = {"yes_no": bool, "number": tuple(spec.get("range", ()))}
            bare = cls.described(name, plain.get(spec["kind"], spec.get("choices")))
            return bare._usually(spec["usual"])
        if spec is bool:
            return cls(name, "yes_no", 0, 1, 0)
        parts = list(spec) if isinstance(spec, list | tuple) else []
        if 1 < len(set(map(str, parts))) == len(parts) <= MOST_CHOICES:
            if all(isinstance(part, str) for part in parts):
                return cls(name, "choice", 0, len(parts) - 1, 0, tuple(parts))
            is_range = len(parts) == 2 and all(isinstance(part, Real) for part in parts)
            if is_range and -1e30 < parts[0] < parts[1] < 1e30:
                return cls(name, "number", float(parts[0]), float(parts[1]), sum(parts) / 2)
        raise InputError(
            f"The attribute {name} must be bool, a range such as (0, 1), or 2 to "
            f"{MOST_CHOICES:,} different strings, not {str(spec)[:100]}."
        )

    @classmethod
    def seen_in(cls, name: str, values: Sequence[Any]) -> Self:
        """The one that fits a column of at least two different values."""
        counts = Counter(values)
        if any(isinstance(value, str) for value in counts):
            choices = {fold(str(value)): str(value) for value, _ in counts.most_common()[::-1]}
            ordered = sorted(choices.values(), key=lambda x: (len(x) * x.isdecimal(), fold(x)))
            return cls.described(name, ordered)._usually(str(counts.most_common(1)[0][0]))
        if counts.keys() <= {0, 1} or counts.keys() <= {-1, 1}:
            return cls.described(name, bool)._usually(2 * counts[1] > len(values))
        bare = cls.described(name, (float(min(counts)), float(max(counts))))
        return bare._usually(float(np.median(values)))

    def _usually(self, value: Any) -> Self:
        return type(self)(self.name, self.kind, self.low, self.high, self.read(value), self.choices)

    @functools.cached_property
    def _positions(self) -> dict[str, int]:
        pairs = list(enumerate(self.choices))
        return {fold(choice): i for i, choice in pairs} | {choice: i for i, choice in pairs}

    def read(self, given: Any) -> float:
        """Its value in a row, from what a user typed."""
        value = math.nan
        with contextlib.suppress(ValueError, TypeError, OverflowError, KeyError):
            if self.choices:
                name = given if isinstance(given, str) else f"{given:.15g}"
                return self._positions[name if name in self._positions else fold(name)]
            text = DECIMAL_COMMA.sub(".", fold(given)) if isinstance(given, str) else given
            value = float(YES_NO.get(text, text) if self.kind == "yes_no" else text)
        if self.kind == "yes_no" and value in (-1, 0, 1):
            return max(value, 0)
        # A bound that went through float32, or a message, is still that bound.
        slack = 1e-6 * max(abs(self.low), abs(self.high))
        if self.kind == "number" and self.low - slack <= value <= self.high + slack:
            return min(max(value, self.low), self.high)
        raise InputError(f"{self.name} must be {self.wanted()}, not {given!r:.100}.")

    def wanted(self) -> str:
        if self.kind == "number":
            return f"a number from {self.low:.7g} to {self.high:.7g}"
        return f"one of {listing(self.choices)}" if self.choices else "yes or no"

    def shown(self, value: float) -> Any:
        """What `read` turns into this value."""
        if self.kind == "number":
            return float(value)
        return self.choices[int(value)] if self.choices else bool(value > 0)

    def spread(self, count: int) -> np.ndarray:
        """Values from one end to the other, in turn if it has fewer."""
        if self.kind == "number":
            return np.linspace(self.low, self.high, count)
        return np.arange(count) % (self.high + 1)

    def card(self) -> dict[str, Any]:
        bounds = {"range": [self.low, self.high]} if self.kind == "number" else {}
        choices = {"choices": list(self.choices)} if self.choices else {}
        return {"kind": self.kind, **bounds, **choices, "usual": self.shown(self.usual)}
