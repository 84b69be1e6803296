"""Images with a class each."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from zoo.conditions import ClassCondition
from zoo.conditions.base import file_names
from zoo.data.dataset import Dataset
from zoo.data.folder import FolderSource
from zoo.data.npz import NpzSource
from zoo.data.single import ImageReader
from zoo.data.source import LabelledSource
from zoo.data.tfds import TfdsSource
from zoo.errors import listing
from zoo.limits import Shape
from zoo.pictures import save_images
from zoo.settings import number

# For data with fewer images than each count. A discriminator learns scarce data by heart unless it
# is augmented, and a few hundred images cannot fill 64 dimensions of noise with distinct shapes.
SCARCE_DEFAULTS: dict[int, dict[str, Any]] = {
    5000: {"augment": ["color", "translation", "cutout"], "batch_size": 32},
    500: {
        "noise_dim": 8,
        "batch_size": 16,
        "learning_rate": 7e-4,
        "discriminator_learning_rate": 7e-4,
    },
}
# For plenty of small grey images, which take many cheap, bold steps well. Colour photos do not.
SIMPLE_DEFAULTS = {"batch_size": 32, "discriminator_ratio": 0.5, "head_start": 2500}


def scarce_defaults(images: int) -> dict[str, Any]:
    tiers = (values for count, values in SCARCE_DEFAULTS.items() if images < count)
    return {key: value for values in tiers for key, value in values.items()}


@dataclass
class LabelledDataset(Dataset):
    labels: np.ndarray
    class_names: list[str]

    @functools.cached_property
    def condition(self) -> ClassCondition:
        return ClassCondition(tuple(self.class_names))

    def batch(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.images(indices), self.labels[indices]

    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.class_names))

    def by_class(self, indices: np.ndarray) -> list[np.ndarray]:
        labels = self.labels[indices]
        ends = np.bincount(labels, minlength=len(self.class_names)).cumsum()
        return np.split(indices[np.argsort(labels, kind="stable")], ends[:-1])

    def default_settings(self) -> dict[str, Any]:
        is_simple = self.image_shape[2] == 1 and max(self.image_shape) <= 32
        return scarce_defaults(len(self)) or (SIMPLE_DEFAULTS if is_simple else {})

    def summary(self) -> str:
        return f"{super().summary()} in {len(self.class_names):,} classes"

    def table(self) -> list[tuple[int, str]]:
        return list(zip(self.counts().tolist(), self.class_names, strict=True))

    def save(self, indices: np.ndarray, out: Path) -> None:
        labels = self.labels[indices]
        names = file_names([self.class_names[label] for label in labels.tolist()])
        save_images(self.chunks(indices), names, out, self.condition.arrays(labels))


class LabelledReader(ImageReader):
    @dataclass(frozen=True)
    class Settings:
        batch_size: int = number(64, 2, 4096)
        balanced: bool = False  # draw every class equally often

    source_classes = {"tfds": TfdsSource, "npz": NpzSource, "folder": FolderSource}

    def decode(
        self, sources: Sequence[LabelledSource], shape: Shape, file: BinaryIO
    ) -> dict[str, Any]:
        own_names = [ClassCondition(tuple(source.class_names())).names for source in sources]
        names = list(ClassCondition(tuple(dict.fromkeys(itertools.chain(*own_names)))).names)
        label_of = {name: label for label, name in enumerate(names)}
        found, index = self.write_images(sources, own_names, shape, file)
        labels = np.array([label_of[name] for name in found])

        # An array's labels are fixed indices. A folder's classes are only those that have images.
        counts = np.bincount(labels, minlength=len(names))
        if empty := [name for name, count in zip(names, counts, strict=True) if not count]:
            index["notes"].append(f"Classes with no images ({len(empty):,}): {listing(empty)}.")
            if not any(source.is_curated for source in sources):
                names = [name for name, count in zip(names, counts, strict=True) if count]
                labels = (np.cumsum(counts > 0) - 1)[labels]
        own = {"labels": labels.tolist(), "class_names": names}
        return index | own | {"content": [index["content"], own["labels"]]}

    def dataset(self, common: dict[str, Any], index: dict[str, Any]) -> LabelledDataset:
        labels = np.array(index["labels"], np.int32)
        return LabelledDataset(**common, labels=labels, class_names=index["class_names"])
