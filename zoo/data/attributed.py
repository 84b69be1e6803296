"""Images with a row of attributes each."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from zoo.conditions.attribute import Attribute
from zoo.conditions.attributes import AttributeCondition, name_key
from zoo.conditions.base import Inputs, file_names
from zoo.data.attribute_sources import (
    AttributeFolder,
    AttributeSource,
    NpzAttributes,
    TfdsAttributes,
)
from zoo.data.dataset import Dataset
from zoo.data.labelled import scarce_defaults
from zoo.data.single import ImageReader
from zoo.errors import InputError, listing
from zoo.limits import Shape
from zoo.pictures import save_images
from zoo.settings import as_text, number
from zoo.terminal import say


@dataclass
class AttributedDataset(Dataset):
    reading: AttributeCondition
    rows: np.ndarray

    @property
    def condition(self) -> AttributeCondition:
        return self.reading

    def batch(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.images(indices), self.rows[indices]

    def inputs(self, indices: np.ndarray) -> Inputs:
        return {"label": self.reading.vectors(self.rows[indices])}

    def default_settings(self) -> dict[str, Any]:
        return scarce_defaults(len(self))

    def summary(self) -> str:
        return f"{super().summary()} with the {self.reading.card()['summary']}"

    def table(self) -> list[tuple[int, str]]:
        pairs = zip(self.reading.attributes, self.rows.T, strict=True)
        return [
            (int(np.sum(values > 0)), f"{one.name} is yes")
            if one.kind == "yes_no"
            else (len(values), f"{one.name} is {one.wanted()}")
            for one, values in pairs
        ]

    def save(self, indices: np.ndarray, out: Path) -> None:
        names = file_names([Path(self.file_names[i] or "image").stem for i in indices])
        save_images(self.chunks(indices), names, out, self.reading.arrays(self.rows[indices]))


class AttributeReader(ImageReader):
    @dataclass(frozen=True)
    class Settings:
        batch_size: int = number(64, 2, 4096)
        attributes: str = "all"  # or the names of columns, with commas between them

    source_classes = {"tfds": TfdsAttributes, "npz": NpzAttributes, "folder": AttributeFolder}

    @functools.cached_property
    def wanted(self) -> list[str]:
        """None for all that the data has."""
        if isinstance(self.like, AttributeCondition):
            return self.like.names
        text = as_text(self.settings.get("attributes", "all"))
        names = {name_key(name): name.strip() for name in text.split(",") if name.strip()}
        return [] if names.keys() == {"all"} else list(names.values())

    def variant(self) -> object:
        return "attributes", self.wanted

    def open(self, kind: str, where: Any, split: str | None) -> AttributeSource:
        source: AttributeSource = self.source_classes[kind](where, split, self.wanted)
        return source

    def decode(
        self, sources: Sequence[AttributeSource], shape: Shape, file: BinaryIO
    ) -> dict[str, Any]:
        for source in sources:
            source.count()  # a TFDS set has chosen by now
            if list(map(name_key, source.chosen)) != list(map(name_key, sources[0].chosen)):
                raise InputError(
                    f"One source has the attributes {listing(sources[0].chosen)}, and another "
                    f"{listing(source.chosen)}. Name those to use with --set attributes=A,B."
                )
        rows, index = self.write_images(sources, [one.rows for one in sources], shape, file)
        columns = dict(zip(sources[0].chosen, map(list, zip(*rows, strict=True)), strict=True))
        return index | {"columns": columns, "content": [index["content"], *columns.values()]}

    def dataset(self, common: dict[str, Any], index: dict[str, Any]) -> AttributedDataset:
        columns = {name_key(name): values for name, values in index["columns"].items()}
        is_given = isinstance(self.like, AttributeCondition)
        reading = self.like if is_given else self._condition_of(index["columns"])
        read = [_read_column(one, columns[name_key(one.name)]) for one in reading.attributes]
        return AttributedDataset(**common, reading=reading, rows=np.array(read, np.float32).T)

    def _condition_of(self, columns: dict[str, list[Any]]) -> AttributeCondition:
        constant = [name for name, values in columns.items() if len(set(values)) < 2]
        if constant and (self.wanted or len(constant) == len(columns)):
            raise InputError(f"Every image has the same {listing(constant)}: nothing to learn.")
        if constant:
            say(f"Left out attributes that are the same for every image: {listing(constant)}.")
        varied = (name for name in columns if name not in constant)
        return AttributeCondition(tuple(Attribute.seen_in(name, columns[name]) for name in varied))


def _read_column(attribute: Attribute, values: list[Any]) -> np.ndarray:
    """Other data than a model's own may reach a little past its range."""
    unbounded = dataclasses.replace(attribute, low=-1e30, high=1e30)
    known = {value: unbounded.read(value) for value in set(values)}
    numbers = np.array([known[value] for value in values], float)
    if beyond := int(np.sum((numbers < attribute.low) | (numbers > attribute.high))):
        fault = f"{beyond:,} of {len(values):,} values of {attribute.name} are out of range"
        if beyond > len(values) / 20:
            raise InputError(f"{fault}: the model takes {attribute.wanted()}.")
        say(f"{fault}, and count as its nearest end.")
    return np.asarray(numbers.clip(attribute.low, attribute.high))
