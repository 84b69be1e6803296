"""A class as the condition."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from zoo.conditions.base import Condition, Inputs, Request, repeated
from zoo.errors import InputError, listing, unknown
from zoo.limits import check_class_count


def fold(name: str) -> str:
    """The form in which two spellings of a name are equal."""
    spaced = " ".join(unicodedata.normalize("NFKC", name).split())
    return "".join(filter(str.isprintable, spaced)).strip().casefold()


def class_names_from(num_classes: int | None, names: Sequence[str] | None) -> tuple[str, ...]:
    """For a constructor that takes either."""
    if names is None:
        if num_classes is None:
            raise InputError("Give num_classes or class_names.")
        check_class_count(num_classes)
        names = [str(label) for label in range(num_classes)]
    if num_classes not in (None, len(names)):
        raise InputError(f"num_classes is {num_classes}, but there are {len(names)} class_names.")
    return tuple(map(str, names))


@dataclass(frozen=True)
class ClassCondition(Condition):
    """Turns class names and indices into the generator's `label` input."""

    kind = "class"
    input_name = "label"
    names: tuple[str, ...]

    def __post_init__(self) -> None:
        check_class_count(len(self.names))
        if len(set(self.names)) < len(self.names):
            raise InputError(f"Class names must differ from each other: {listing(self.names)}.")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _indices(self) -> dict[str, int]:
        """By rising priority: an index written out, a name in any letter case, the exact name."""
        pairs = list(enumerate(self.names))
        return (
            {str(i): i for i, _ in pairs}
            | {fold(name): i for i, name in pairs}
            | {name: i for i, name in pairs}
        )

    def index(self, wanted: object) -> int:
        """The label of one class, given as an integer index or as a name."""
        if isinstance(wanted, str):
            found = self._indices.get(wanted if wanted in self._indices else fold(wanted))
            if found is not None:
                return found
            if wanted.removeprefix("-").isdecimal():
                raise self.out_of_range(wanted)
            raise unknown("class", str(wanted), self.names)
        if isinstance(wanted, bool) or not isinstance(wanted, int | np.integer):
            raise InputError(
                f"A class is a name or an integer from 0 to {len(self) - 1}, "
                f"not the {type(wanted).__name__} {wanted!r}."
            )
        if not 0 <= wanted < len(self):
            raise self.out_of_range(wanted)
        return int(wanted)

    def valid_values(self) -> str:
        return f"labels go from 0 to {len(self) - 1}"

    def out_of_range(self, label: object) -> InputError:
        return InputError(
            f"Label {label} is out of range. Choose from 0 to {len(self) - 1}, "
            f"or by name: {listing(self.names)}."
        )

    def encode(self, conditions: Any) -> dict[str, np.ndarray]:
        if hasattr(conditions, "__array__"):
            conditions = np.asarray(conditions).tolist()
        if isinstance(conditions, str) or not isinstance(conditions, Iterable):
            conditions = [conditions]
        return {"label": np.array([self.index(c) for c in conditions], np.int32)}

    def request(self, words: Sequence[str], count: int) -> Request:
        labels = self.encode(words or self.names)["label"]
        request = repeated({"label": labels}, [self.names[label] for label in labels], count)
        request.arrays = self.arrays(labels.repeat(count))
        return request

    def arrays(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        return {"labels": labels, "class_names": np.array(self.names)}

    def match(self, names: Sequence[str]) -> np.ndarray:
        """The label for each of a data set's classes.

        By name, or by position where one side has only numbers and the other has none.
        """
        own, theirs = ({fold(name) for name in side} for side in (self.names, names))
        if theirs <= own:
            return self.encode(names)["label"]
        numbers = {str(label) for label in range(len(self))}
        if len(names) == len(self) and numbers in (own, theirs) and not own & theirs:
            return np.arange(len(self), dtype=np.int32)
        raise InputError(
            f"The data's classes ({listing(names)}) are not the model's ({listing(self.names)})."
        )

    def examples(self) -> list[str]:
        return list(self.names)

    def test_case(self) -> tuple[Inputs, dict[str, Any]]:
        """Not the label 0, which an app that forgets the input would pass."""
        return self.encode(len(self) - 1), {"inputs": {"label": [len(self) - 1]}}

    def trained_on(self, data: Self) -> Self:
        """Classes that have only numbers take the data's names."""
        if self.names == tuple(map(str, range(len(data)))):
            return data
        if self.match(data.names).tolist() != list(range(len(self))):
            raise InputError(
                f"Give the model these class_names, in this order: {listing(data.names)}."
            )
        return self

    def check_scorable(self, data: Self) -> None:
        self.match(data.names)

    def arguments(self) -> dict[str, Any]:
        return {"class_names": list(self.names)}

    def card(self) -> dict[str, Any]:
        return {"kind": self.kind, "summary": listing(self.names, 10), **self.arguments()}

    def card_inputs(self) -> dict[str, Any]:
        return {"label": {"shape": [1], "dtype": "int32", "range": [0, len(self) - 1]}}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        return cls(tuple(part["class_names"]))
