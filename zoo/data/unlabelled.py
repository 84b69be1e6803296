"""Images alone. Where they do have classes, only a final report reads those."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from zoo.conditions.base import file_names
from zoo.conditions.codes import CodeCondition
from zoo.data import table
from zoo.data.dataset import Dataset
from zoo.data.folder import FolderSource
from zoo.data.labelled import LabelledDataset, scarce_defaults
from zoo.data.npz import NpzImages
from zoo.data.single import ImageReader
from zoo.data.source import LabelledSource
from zoo.data.tfds import TfdsImages
from zoo.imaging.folders import as_text, walk
from zoo.limits import MAX_CLASSES, Shape, check_file_count
from zoo.pictures import save_images
from zoo.settings import number


class LooseFolder(FolderSource):
    """Every image below a folder, or in its table. One with no class has the class ""."""

    def _read_folders(self) -> None:
        names = []
        for name in walk(self.root):
            names.append(name)
            check_file_count(len(names))
        self._take(names, [as_text(name.partition("/")[0]) * ("/" in name) for name in names])

    def _read_table(self, path: Path, split: str | None) -> None:
        rows = [row for row in table.read_table(path, split) if row.file_name]
        classes = {self._locate(path, row): row.class_name or row.label for row in rows}
        self._take(list(classes), list(classes.values()))

    def _take(self, names: list[str], classes: list[str]) -> None:
        labels = {name: label for label, name in enumerate(sorted(set(classes)))}
        self.names = list(labels)
        self.files = [(name, labels[one]) for name, one in zip(names, classes, strict=True)]


@dataclass
class UnlabelledDataset(Dataset):
    classes: list[str]  # of each image; none unless all have one

    @property
    def condition(self) -> CodeCondition:
        return CodeCondition()  # the model's settings decide its codes

    def batch(self, indices: np.ndarray) -> tuple[np.ndarray]:
        return (self.images(indices),)

    def default_settings(self) -> dict[str, Any]:
        return scarce_defaults(len(self))

    def labelled(self) -> LabelledDataset | None:
        names, labels = np.unique(self.classes, return_inverse=True)
        if not 1 < len(names) <= min(MAX_CLASSES, len(self) // 10):
            return None
        common = self.pixels, self.image_shape, self.file_names, self.about, self.fingerprint
        return LabelledDataset(*common, labels.astype(np.int32), names.tolist())

    def save(self, indices: np.ndarray, out: Path) -> None:
        names = file_names([Path(self.file_names[i] or "image").stem for i in indices])
        save_images(self.chunks(indices), names, out, {})


class UnlabelledReader(ImageReader):
    @dataclass(frozen=True)
    class Settings:
        batch_size: int = number(64, 2, 4096)

    source_classes = {"tfds": TfdsImages, "npz": NpzImages, "folder": LooseFolder}

    def variant(self) -> object:
        return "unlabelled"

    def decode(
        self, sources: Sequence[LabelledSource], shape: Shape, file: BinaryIO
    ) -> dict[str, Any]:
        names = [source.class_names() for source in sources]
        classes, index = self.write_images(sources, names, shape, file)
        classes = classes if all(classes) else []
        return index | {"classes": classes, "content": [index["content"], classes]}

    def dataset(self, common: dict[str, Any], index: dict[str, Any]) -> UnlabelledDataset:
        return UnlabelledDataset(**common, classes=index["classes"])
