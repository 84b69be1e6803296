"""Codes whose meaning the model finds by itself."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from zoo.conditions.base import Condition, Inputs, Request, Sweep, assignments, repeated
from zoo.conditions.classes import ClassCondition, fold
from zoo.errors import InputError, listing, unknown

REACH = 2  # training draws a continuous code from -1 to 1, and it works some way beyond
MOST_EXAMPLES, SWEEP_COLUMNS, SWEEP_ROWS = 100, 10, 4
TAKEN = ("conditions", "seed", "noise", "truncation")  # by the arguments of `generate`


@dataclass(frozen=True)
class CodeCondition(Condition):
    """The generator's `codes` are a one-hot for each categorical code, then the continuous ones."""

    kind = "codes"
    input_name = "codes"
    categories: tuple[ClassCondition, ...] = ()
    continuous: tuple[str, ...] = ()

    @classmethod
    def of(cls, sizes: Sequence[int], count: int, names: Mapping[str, Any] | None) -> Self:
        """`names` may have `categories`, a list for each code, and `continuous`."""
        plain = [[str(i) for i in range(size)] for size in sizes]
        categories = (names or {}).get("categories", plain)
        continuous = (names or {}).get("continuous", [f"c{i + 1}" for i in range(count)])
        if [len(one) for one in categories] != list(sizes) or len(continuous) != count:
            raise InputError(
                f"code_names must name categories of {listing(sizes) or 'none'} and {count} "
                "continuous codes."
            )
        if len({*map(fold, continuous), *TAKEN}) < count + len(TAKEN):
            raise InputError(f"Codes need names of their own, other than {listing(TAKEN)}.")
        return cls(tuple(ClassCondition(tuple(one)) for one in categories), tuple(continuous))

    @functools.cached_property
    def sizes(self) -> list[int]:
        return [len(one) for one in self.categories]

    @property
    def width(self) -> int:
        """With no codes it is a single zero, since the runtimes take no empty input."""
        return max(1, sum(self.sizes) + len(self.continuous))

    def encode(self, conditions: Any) -> Inputs:
        return self.encode_with(conditions, {})

    def encode_with(self, conditions: Any, keywords: Mapping[str, Any]) -> Inputs:
        given = _listed(conditions)
        values, chosen = np.zeros((len(given), len(self.continuous))), []
        self._set(values, keywords.items())
        for i, one in enumerate(given):
            if isinstance(one, str) and "=" in one:  # such as "7,c1=0.5"
                rest, pairs = assignments(one)
                self._set(values[i : i + 1], pairs)
                one = rest or None
            chosen.append(self._chosen(one))
        return self.joined(np.array(chosen, int).reshape(len(chosen), len(self.sizes)), values)

    def encode_edit(self, to: Any) -> tuple[Inputs, np.ndarray]:
        whole, given = [], _listed(to)
        is_left_out, start = np.zeros((len(given), self.width), bool), sum(self.sizes)
        for row, one in zip(is_left_out, given, strict=True):
            rest, pairs = assignments(one) if isinstance(one, str) else (one, [])
            named = {fold(name) for name, _ in pairs}
            row[:start] = keeps_categories = bool(pairs) and not rest
            row[start : start + len(self.continuous)] = [
                fold(x) not in named for x in self.continuous
            ]
            whole.append("0," * len(self.sizes) + one if keeps_categories else one)
        return self.encode(whole), is_left_out

    def _set(self, values: np.ndarray, pairs: Iterable[tuple[str, Any]]) -> None:
        places = {fold(name): i for i, name in enumerate(self.continuous)}
        for name, given in pairs:
            if fold(name) not in places:
                raise unknown("continuous code", name, self.continuous or ["none"])
            try:
                values[:, places[fold(name)]] = given
                fits = bool((np.abs(values) <= REACH).all())
            except ValueError, TypeError:
                fits = False
            if not fits:
                raise InputError(
                    f"{name} must be a number from {-REACH} to {REACH}, or one for each of the "
                    f"{len(values):,} images, not {str(given)[:100]}."
                )

    def _chosen(self, given: Any) -> list[int]:
        """A category of each categorical code."""
        if isinstance(given, str) and len(self.sizes) > 1:
            given = given.split(",")
        parts = [] if given is None else given if isinstance(given, list | tuple) else [given]
        if len(parts) != len(self.sizes):
            wanted = {0: "None", 1: "a category"}.get(len(self.sizes), "a category of each code")
            raise InputError(
                f"This model has {len(self.sizes)} categorical codes, so each condition is "
                f"{wanted}, not {given!r}."
            )
        return [code.index(part) for code, part in zip(self.categories, parts, strict=True)]

    def joined(self, chosen: np.ndarray, values: np.ndarray) -> Inputs:
        codes = np.zeros((len(chosen), self.width), np.float32)
        starts = np.cumsum([0, *self.sizes])
        np.put_along_axis(codes, chosen + starts[:-1], 1, axis=1)
        codes[:, starts[-1] : starts[-1] + len(self.continuous)] = values
        return {"codes": codes}

    def chosen_in(self, inputs: Inputs) -> np.ndarray:
        """The category of each code, of shape (N, codes)."""
        parts = np.split(inputs["codes"], np.cumsum(self.sizes, dtype=int), axis=1)[:-1]
        return np.array([part.argmax(1) for part in parts], int).reshape(-1, len(inputs["codes"])).T

    def sample_inputs(self, count: int) -> Inputs:
        """As training draws them, with every category equally often."""
        source = np.random.RandomState(0)
        chosen = np.array([source.permutation(count) % size for size in self.sizes], int)
        values = source.uniform(-1, 1, (count, len(self.continuous)))
        return self.joined(chosen.reshape(len(self.sizes), count).T, values)

    def parse(self, words: Sequence[str]) -> list[Any]:
        """A word such as c1=0.5 sets a continuous code for all images, and 7,c1=0.5 for one."""
        shared = [word for word in words if "=" in word and not assignments(word)[0]]
        parts = [assignments(word) for word in words if word not in shared]
        own = ([rest, *shared, *map("=".join, pairs)] for rest, pairs in parts)
        return list(map(",".join, own)) or [",".join(shared)] * bool(shared)

    def request(self, given: Sequence[str], count: int) -> Request:
        if all("=" in word and not assignments(word)[0] for word in given):  # no category
            keywords = dict(assignments(",".join(given))[1])
            inputs = self.encode_with(self.examples(), keywords)
        else:
            inputs = self.encode(self.parse(given))
        chosen = self.chosen_in(inputs)
        request = repeated(inputs, [listing(row) or "image" for row in chosen], count)
        if self.sizes:
            request.arrays = {"labels": chosen[:, 0].repeat(count)}
        return request

    def examples(self) -> list[Any]:
        return list(itertools.islice(itertools.product(*map(range, self.sizes)), MOST_EXAMPLES))

    def sweeps(self) -> list[Sweep]:
        """Along a row, one code changes, and the noise and the other codes stay."""
        found = []
        for place in range(len(self.sizes) + len(self.continuous)):
            is_categorical = place < len(self.sizes)
            columns = min(self.sizes[place], 24) if is_categorical else SWEEP_COLUMNS
            for row in range(SWEEP_ROWS):
                stay = [math.ceil(row * size / SWEEP_ROWS) % size for size in self.sizes]
                table = np.tile([*stay, *[0.0] * len(self.continuous)], (columns, 1))
                if is_categorical:
                    table[:, place], title = range(columns), f"categories 0 to {columns - 1}"
                else:
                    table[:, place] = np.linspace(-REACH, REACH, columns)
                    title = f"{self.continuous[place - len(stay)]}, {-REACH} to {REACH}"
                inputs = self.joined(table[:, : len(stay)].astype(int), table[:, len(stay) :])
                found.append(Sweep("" if row else title, inputs, [row] * columns))
        blank = self.encode([None] * 8) if not found else {}
        return found or [Sweep("", blank, range(8 * row, 8 * row + 8)) for row in range(8)]

    def trained_on(self, data: Self) -> Self:
        return self

    def arguments(self) -> dict[str, Any]:
        if not self.sizes and not self.continuous:
            return {}
        categories = [list(code.names) for code in self.categories]
        return {"code_names": {"categories": categories, "continuous": list(self.continuous)}}

    def card(self) -> dict[str, Any]:
        parts = [*(f"one of {size}" for size in self.sizes), *self.continuous]
        summary = f"learned codes: {listing(parts, 6)}" if parts else "no condition"
        return {"kind": self.kind, "summary": summary, **self.arguments()}

    def card_inputs(self) -> dict[str, Any]:
        values = "a one-hot for each list of categories, then each continuous code, from -1 to 1"
        spec = {"shape": [1, self.width], "dtype": "float32"}
        return {"codes": spec | {"values": values if self.arguments() else "0"}}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        names = part.get("code_names", {"categories": [], "continuous": []})
        return cls.of(list(map(len, names["categories"])), len(names["continuous"]), names)


def _listed(conditions: Any) -> list[Any]:
    conditions = conditions.tolist() if isinstance(conditions, np.ndarray) else conditions
    is_list = isinstance(conditions, Iterable) and not isinstance(conditions, str)
    return list(conditions) if is_list else [conditions]
