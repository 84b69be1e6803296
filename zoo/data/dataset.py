"""Decoded examples on disk, read a batch at a time so that memory does not grow with the data."""

import functools
import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zoo.conditions import Condition
from zoo.limits import Shape

HELD_OUT_SHARE, HELD_OUT_MOST = 0.1, 5000


@dataclass
class Dataset(ABC):
    pixels: Path
    image_shape: Shape
    file_names: list[str]  # empty strings for images that came from arrays
    about: dict[str, str]
    fingerprint: str  # of the content, so the same on any machine

    def __post_init__(self) -> None:
        # Plain reads and not a memory map, whose pages would count as the process's memory.
        self._file = self.pixels.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self.file_names)

    @property
    @abstractmethod
    def condition(self) -> Condition:
        """That of a model of this data."""

    @abstractmethod
    def batch(self, indices: np.ndarray) -> tuple[np.ndarray, ...]:
        """Images and their conditions, as a `train_step` takes them."""

    @abstractmethod
    def default_settings(self) -> dict[str, Any]:
        """The settings that suit data of this size."""

    @abstractmethod
    def save(self, indices: np.ndarray, out: Path) -> None:
        """Write these examples as a sheet, an `.npz` file or a folder."""

    def grid_examples(self) -> tuple[Any, ...]:
        """The inputs and targets for a grid, where a model's own examples will not do."""
        return ()

    def summary(self) -> str:
        height, width, channels = self.image_shape
        return f"{'grey' if channels == 1 else 'colour'} images of {width}x{height}"

    def table(self) -> list[tuple[int, str]]:
        """How many there are of each class."""
        return []

    def by_class(self, indices: np.ndarray) -> list[np.ndarray]:
        """Indices grouped by label, each group in the order given."""
        return [indices]

    @property
    def stored_shape(self) -> Shape:
        return self.image_shape

    def stored(self, indices: np.ndarray) -> np.ndarray:
        rows = np.empty((len(indices), *self.stored_shape), np.uint8)
        size = math.prod(rows.shape[1:])
        for row, index in zip(rows, indices.tolist(), strict=True):
            self._file.seek(index * size)
            self._file.readinto(row.data)
        return rows

    def images(self, indices: np.ndarray) -> np.ndarray:
        return self.stored(indices)[..., : self.image_shape[2]]

    def parts(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        """The indices, for a few megabytes of images at a time."""
        step = max(1, 2**21 // math.prod(self.image_shape))
        return (indices[i : i + step] for i in range(0, len(indices), step))

    def chunks(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        return map(self.images, self.parts(indices))

    def name_of(self, index: int) -> str:
        return self.file_names[index] or f"image {index}"

    @functools.cached_property
    def _is_held_out(self) -> np.ndarray:
        """The same share of every class, rounded down, so a rare class keeps all that it has."""
        share = min(HELD_OUT_SHARE, HELD_OUT_MOST / len(self))
        held_out = np.zeros(len(self), bool)
        for members in self.by_class(np.random.RandomState(0).permutation(len(self))):
            held_out[members[: int(share * len(members))]] = True
        return held_out

    @property
    def held_out(self) -> np.ndarray:
        return np.flatnonzero(self._is_held_out)

    @property
    def training(self) -> np.ndarray:
        return np.flatnonzero(~self._is_held_out)
