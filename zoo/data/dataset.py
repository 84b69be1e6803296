"""Decoded images on disk, read a batch at a time so that memory does not grow with the data."""

import functools
import math
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.data.source import Shape

HELD_OUT_SHARE, HELD_OUT_MOST = 0.1, 5000


@dataclass
class Dataset:
    pixels: Path
    image_shape: Shape
    labels: np.ndarray
    class_names: list[str]
    file_names: list[str]  # empty strings for images that came from arrays
    about: dict[str, str]
    fingerprint: str  # of the content, so the same on any machine

    def __post_init__(self) -> None:
        # Plain reads and not a memory map, whose pages would count as the process's memory.
        self._file = self.pixels.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self.labels)

    def images(self, indices: np.ndarray) -> np.ndarray:
        images = np.empty((len(indices), *self.image_shape), np.uint8)
        size = math.prod(self.image_shape)
        for image, index in zip(images, indices.tolist(), strict=True):
            self._file.seek(index * size)
            self._file.readinto(image.data)
        return images

    def chunks(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        """The images, a few megabytes at a time."""
        step = max(1, 2**21 // math.prod(self.image_shape))
        return (self.images(indices[i : i + step]) for i in range(0, len(indices), step))

    def name_of(self, index: int) -> str:
        return self.file_names[index] or f"image {index}"

    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.class_names))

    @functools.cached_property
    def _is_held_out(self) -> np.ndarray:
        """The same share of every class, rounded down, so a rare class keeps all that it has."""
        share = min(HELD_OUT_SHARE, HELD_OUT_MOST / len(self))
        held_out = np.zeros(len(self), bool)
        for members in self.by_class(np.random.RandomState(0).permutation(len(self))):
            held_out[members[: int(share * len(members))]] = True
        return held_out

    def by_class(self, indices: np.ndarray) -> list[np.ndarray]:
        """Indices grouped by label, each group in the order given."""
        labels = self.labels[indices]
        ends = np.bincount(labels, minlength=len(self.class_names)).cumsum()
        return np.split(indices[np.argsort(labels, kind="stable")], ends[:-1])

    @property
    def held_out(self) -> np.ndarray:
        return np.flatnonzero(self._is_held_out)

    @property
    def training(self) -> np.ndarray:
        return np.flatnonzero(~self._is_held_out)
