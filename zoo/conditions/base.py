"""What the rest of the zoo asks of a condition."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from zoo.errors import InputError, listing
from zoo.limits import Shape, check_array_bytes

Inputs = dict[str, np.ndarray]
Sides = tuple[int, int]  # height, width


@dataclass
class Request:
    """What `zoo generate` was asked for. Files are read only as `inputs` is gone through."""

    inputs: Iterable[Inputs]
    names: Sequence[str]  # a file name for each image
    sides: set[Sides] = field(default_factory=set)  # of the images, if the inputs decide them
    files: Sequence[Path] = ()
    arrays: Inputs = field(default_factory=dict)  # what an .npz holds beside the images
    columns: int | None = None  # of a sheet


class Sweep(NamedTuple):
    """A row of a grid, with a title beside it."""

    title: str
    inputs: Inputs
    noises: Sequence[int]  # which of the seed's rows of noise each image gets


class Condition(ABC):
    """Turns what a user gave into the generator's inputs, and describes those for the card."""

    kind: ClassVar[str]  # its key in `zoo.registry.KINDS`
    input_name: ClassVar[str]
    slots_argument: ClassVar[str] = "class_names"  # lists what has weights of its own

    @abstractmethod
    def encode(self, conditions: Any) -> Inputs:
        """The generator's inputs, apart from the noise, for one condition or a list of them."""

    def encode_with(self, conditions: Any, keywords: Mapping[str, Any]) -> Inputs:
        """The same, with the keywords that `generate` was given."""
        if keywords:
            raise InputError(
                f"generate takes no {listing(keywords)} here. It takes seed, noise and truncation."
            )
        return self.encode(conditions)

    def encode_parts(
        self, conditions: Any, keywords: Mapping[str, Any]
    ) -> tuple[int, Iterator[Inputs]]:
        """How many conditions there are, and their inputs: in several parts, if they are large."""
        inputs = self.encode_with(conditions, keywords)
        return count_of(inputs), iter([inputs])

    def changed(self, before: Inputs, to: Any) -> Inputs:
        """The inputs after an edit. Either side may have a single row, for all of the other's."""
        after, is_left_out = self.encode_edit(to)
        counts = count_of(before), count_of(after)
        if 0 in counts or (1 not in counts and counts[0] != counts[1]):
            raise InputError(f"There are {counts[0]:,} images, and {counts[1]:,} to draw them as.")
        if is_left_out is None:
            return after
        return {name: np.where(is_left_out, before[name], after[name]) for name in after}

    def encode_edit(self, to: Any) -> tuple[Inputs, np.ndarray | None]:
        """Also which numbers it says nothing of, if it may name only a part of the condition."""
        return self.encode(to), None

    def parse(self, words: Sequence[str], /) -> list[Any]:
        """A command's arguments as the conditions that `encode` takes."""
        return list(words)

    @abstractmethod
    def request(self, words: Sequence[str], /, count: int) -> Request:
        """`count` images for each of the command's arguments or, with none, for each example."""

    @abstractmethod
    def examples(self) -> list[Any]:
        """The conditions to show when the user names none."""

    def sample_inputs(self, count: int) -> Inputs:
        """Real inputs, spread over the examples."""
        examples = self.examples()
        return self.encode([examples[i * len(examples) // count] for i in range(count)])

    def test_inputs(self, count: int) -> Inputs:
        """Inputs to try an export on."""
        return self.sample_inputs(count)

    def test_case(self) -> tuple[Inputs, dict[str, Any]]:
        """One row of inputs for the card's test vector, and its part of that."""
        inputs = self.test_inputs(1)
        return inputs, {"inputs": {name: rows.ravel().tolist() for name, rows in inputs.items()}}

    def sweeps(self) -> list[Sweep]:
        """The rows of a grid, where a column for each example will not do."""
        return []

    def with_samples_of(self, other: Self) -> Self:
        return self

    def made_shape(self, inputs: Inputs, usual: Shape) -> Shape:
        """The shape of the images that these inputs give."""
        return usual

    def pictures(self, inputs: Inputs) -> np.ndarray | None:
        """The inputs as uint8 images, if they can be shown."""
        return None

    @abstractmethod
    def trained_on(self, data: Self) -> Self:
        """What this becomes when its model trains on data with that condition, if it can."""

    def check_scorable(self, data: Self) -> None:
        """Refuse data with a condition that this one's model cannot be compared with."""
        self.trained_on(data)

    def resized(self, sides: Sides) -> Self:
        """The condition of an export that makes images of another size, if there can be one."""
        raise InputError("This model makes images of one size only. Leave out the size.")

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """What an entry's constructor takes to build this, as JSON keeps it."""

    @abstractmethod
    def card(self) -> dict[str, Any]:
        """Its part of the card: the `kind`, a `summary` of a few words, and what else it needs."""

    @abstractmethod
    def card_inputs(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_card(cls, part: dict[str, Any]) -> Self: ...


def count_of(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def rows_of(inputs: Inputs) -> Iterator[Inputs]:
    """Batches of one."""
    for i in range(count_of(inputs)):
        yield {name: values[i : i + 1] for name, values in inputs.items()}


def assignments(text: str) -> tuple[str, list[tuple[str, str]]]:
    """From "7,a=1,b=2" to "7" and the names with their values."""
    parts = [part.partition("=") for part in re.split(r",(?=[^,=]*=)", text)]
    rest = ",".join(name for name, equals, _ in parts if not equals)
    return rest.strip(), [(name.strip(), value.strip()) for name, equals, value in parts if equals]


def numbered(position: int, total: int, least_digits: int = 4) -> str:
    """A number that sorts rightly as text."""
    return f"{position:0{max(least_digits, len(str(total - 1)))}}"


def file_names(titles: Sequence[str]) -> list[str]:
    """A title stays text: of its signs, only letters, digits and hyphens reach the name."""
    safe = {title: re.sub(r"[^\w-]+", "_", title)[:40] for title in set(titles)}
    return [f"{numbered(i, len(titles))}-{safe[title]}.png" for i, title in enumerate(titles)]


def repeated(inputs: Inputs, titles: Sequence[str], count: int, array: str = "") -> Request:
    """Each row `count` times in place. An `.npz` gets the titles as `array`, if that is named."""
    total = len(titles) * count
    check_array_bytes(f"{total:,} images", 1000 * total)
    every = [title for title in titles for _ in range(count)]
    return Request(
        [{name: rows.repeat(count, axis=0) for name, rows in inputs.items()}],
        file_names(every),
        arrays={array: np.array(every)} if array else {},
        columns=count if len(titles) > 1 and 1 < count <= 32 else None,
    )
