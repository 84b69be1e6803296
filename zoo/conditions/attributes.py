"""Several attributes at once as the condition."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from zoo.conditions.attribute import Attribute
from zoo.conditions.base import Condition, Inputs, Request, Sweep, assignments, repeated
from zoo.conditions.classes import fold
from zoo.errors import InputError, listing, unknown

MAX_ATTRIBUTES = 1000
SWEPT, SWEEP_COLUMNS = 40, 10
LAYOUT = (
    "for each of the condition's attributes in turn: 1 for yes and -1 for no; a number x as "
    "2 * (x - low) / (high - low) - 1; a choice as a one-hot"
)


class _Slots(NamedTuple):
    """For each number of the generator's vector."""

    column: np.ndarray  # of a row
    choice: np.ndarray  # that it stands for, or -1
    middle: np.ndarray
    reach: np.ndarray


@dataclass(frozen=True)
class AttributeCondition(Condition):
    """A row has a value for each attribute. The generator's `label` is that row as a vector."""

    kind = "attributes"
    input_name = "label"
    attributes: tuple[Attribute, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self._places) == len(self.attributes) <= MAX_ATTRIBUTES:
            raise InputError(
                f"A model takes 1 to {MAX_ATTRIBUTES:,} attributes with names of their own, unlike "
                f"these: {listing(self.names) or 'none'}."
            )

    @classmethod
    def of(cls, specs: Any) -> Self:
        if not isinstance(specs, Mapping):
            raise InputError(
                'Describe the attributes by name, as in {"bold": bool, "slant": (-1, 1)}.'
            )
        return cls(tuple(Attribute.described(str(name), spec) for name, spec in specs.items()))

    def __len__(self) -> int:
        return len(self._slots.column)

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.attributes]

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {name_key(name): i for i, name in enumerate(self.names)}

    @functools.cached_property
    def _slots(self) -> _Slots:
        slots = [
            (column, choice, (one.low + one.high) / 2, (one.high - one.low) / 2)
            for column, one in enumerate(self.attributes)
            for choice in range(len(one.choices)) or [-1]
        ]
        column, *others = zip(*slots, strict=True)
        return _Slots(np.array(column, np.int32), *np.array(others, np.float32))

    def slots_of(self, column: int) -> np.ndarray:
        return np.flatnonzero(self._slots.column == column)

    # These two serve a training step too: `xp` is NumPy or `keras.ops`.

    def vectors(self, rows: Any, xp: Any = np) -> Any:
        column, choice, middle, reach = self._slots
        x = xp.take(rows, column, axis=1)
        one_hots = xp.maximum(1 - xp.abs(x - choice), 0.0)
        return xp.where(choice >= 0, one_hots, xp.clip((x - middle) / reach, -1.0, 1.0))

    def are_valid(self, rows: Any, xp: Any) -> Any:
        bounds = [(-1 if x.kind == "yes_no" else x.low, x.high) for x in self.attributes]
        low, high = np.array(bounds, np.float32).T
        is_number = np.array([one.kind == "number" for one in self.attributes])
        is_whole = xp.logical_or(is_number, rows == xp.round(rows))
        return xp.all(xp.logical_and(xp.logical_and(rows >= low, rows <= high), is_whole), axis=1)

    def valid_values(self) -> str:
        return listing(f"{one.name} is {one.wanted()}" for one in self.attributes)

    def _named_rows(self, conditions: Any) -> np.ndarray:
        """NaN stands for what a condition leaves out."""
        is_list = isinstance(conditions, Iterable) and not isinstance(conditions, str | Mapping)
        given = list(conditions) if is_list else [conditions]
        rows = np.full((len(given), len(self.attributes)), np.nan)
        for row, one in zip(rows, given, strict=True):
            pairs = one.items() if isinstance(one, Mapping) else self._pairs(one)
            for name, value in pairs:
                if (place := self._places.get(name_key(name))) is None:
                    raise unknown("attribute", name, self.names)
                if not np.isnan(row[place]):
                    raise InputError(f"A condition names {self.names[place]} twice.")
                row[place] = self.attributes[place].read(value)
        return rows

    def _pairs(self, text: Any) -> list[tuple[str, str]]:
        rest, pairs = assignments(text) if isinstance(text, str) else ("?", [])
        if rest:
            first = self.attributes[0]
            raise InputError(
                f"This model takes attributes by name, such as {first.name}="
                f"{first.shown(first.high)}, not {text!r:.100}. They are: {listing(self.names)}."
            )
        return pairs

    def _filled(self, rows: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(rows), [one.usual for one in self.attributes], rows)

    def _inputs(self, rows: np.ndarray) -> Inputs:
        return {"label": self.vectors(rows.astype(np.float32))}

    def encode(self, conditions: Any) -> Inputs:
        return self._inputs(self._filled(self._named_rows(conditions)))

    def encode_edit(self, to: Any) -> tuple[Inputs, np.ndarray]:
        rows = self._named_rows(to)
        return self._inputs(self._filled(rows)), np.isnan(rows)[:, self._slots.column]

    def training_rows(self, given: Any) -> np.ndarray:
        """From a dict for each image, columns by name, or an array with the rows themselves."""
        if hasattr(given, "keys"):  # a data frame too, whose other columns do not matter
            names = [name for name in given if name_key(name) in self._places]
            if len({len(given[name]) for name in names}) > 1:
                raise InputError("The attributes' columns must have one length.")
            columns = zip(*(given[name] for name in names), strict=True)
            given = [dict(zip(names, row, strict=True)) for row in columns] or [{}]
        if len(given) and not isinstance(given[0], Mapping | str):
            rows = np.asarray(given).reshape(len(given), -1)
            fits = rows.shape[1] == len(self.attributes) and rows.dtype.kind in "biuf"
            if not fits or not self.are_valid(rows.astype(np.float32), np).all():
                raise InputError(f"Each image needs a row of numbers: {self.valid_values()}.")
            return rows.astype(np.float32)
        rows = self._named_rows(given)
        if len(gaps := np.argwhere(np.isnan(rows))):
            raise InputError(f"Image {gaps[0][0]} has no {self.names[gaps[0][1]]}.")
        return rows.astype(np.float32)

    def parse(self, words: Sequence[str]) -> list[Any]:
        """A name that comes again begins the next condition."""
        found: list[dict[str, str]] = []
        for name, value in (pair for word in words for pair in self._pairs(word)):
            if not found or name_key(name) in map(name_key, found[-1]):
                found.append({})
            found[-1][name] = value
        return found

    def request(self, words: Sequence[str], count: int) -> Request:
        conditions = self.parse(words) or self.examples()
        rows = self._filled(self._named_rows(conditions))
        titles = [" ".join(f"{k} {v}" for k, v in one.items()) or "usual" for one in conditions]
        request = repeated(self._inputs(rows), titles, count)
        request.arrays = self.arrays(rows.repeat(count, axis=0))
        return request

    def arrays(self, rows: np.ndarray) -> Inputs:
        return {"attributes": rows.astype(np.float32), "attribute_names": np.array(self.names)}

    def examples(self) -> list[Any]:
        """The usual values, then each attribute at the ends that are not usual."""
        ends = ((x, v) for x in self.attributes[:SWEPT] for v in (x.low, x.high) if v != x.usual)
        return [{}, *({one.name: one.shown(value)} for one, value in ends)]

    def sample_inputs(self, count: int) -> Inputs:
        """All over each attribute's range, as any of it may be asked for."""
        source = np.random.RandomState(0)
        columns = [source.permutation(one.spread(count)) for one in self.attributes]
        return self._inputs(np.stack(columns, axis=1))

    def sweeps(self) -> list[Sweep]:
        """Along a row one attribute changes, and the others keep their usual values."""
        found = []
        for place, one in enumerate(self.attributes[:SWEPT]):
            rows = self._filled(np.full((SWEEP_COLUMNS, len(self.attributes)), np.nan))
            rows[:, place] = one.spread(SWEEP_COLUMNS)
            turns = np.cumsum(rows[:, place] == one.low) - 1  # each has a noise of its own
            for row in range(3 if len(self.attributes) <= 5 else 1):
                noises = (row * SWEEP_COLUMNS + turns).tolist()
                found.append(Sweep("" if row else one.name, self._inputs(rows), noises))
        return found

    def trained_on(self, data: Self) -> Self:
        if data != self:  # a reader keeps the attributes of the model that it reads for
            raise InputError(f"This model needs data with the attributes {listing(self.names)}.")
        return self

    def arguments(self) -> dict[str, Any]:
        return {"attributes": {one.name: one.card() for one in self.attributes}}

    def card(self) -> dict[str, Any]:
        """As a list: JavaScript would sort names that are numbers."""
        listed = [{"name": one.name, **one.card()} for one in self.attributes]
        summary = f"attributes: {listing(self.names, 6)}"
        return {"kind": self.kind, "summary": summary, "attributes": listed}

    def card_inputs(self) -> dict[str, Any]:
        spec = {"shape": [1, len(self)], "dtype": "float32", "range": [-1, 1], "values": LAYOUT}
        return {"label": spec}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        return cls.of({one["name"]: one for one in part["attributes"]})


@functools.lru_cache(maxsize=4096)
def name_key(name: object) -> str:
    """Two names are one attribute's if they differ only in case, or in blanks for underscores."""
    return fold(str(name).replace("_", " "))
