"""What the model will see: every example, unaugmented and in file order."""

import math
from pathlib import Path

import numpy as np

from zoo.data.dataset import Dataset
from zoo.errors import InputError

SHEET_PIXELS = 4_000_000


def save_preview(data: Dataset, out: Path) -> int:
    """Return how many were written. A sheet that cannot hold all has the first of each class."""
    if out.name in data.file_names and out.exists():
        raise InputError(f"Writing {out} may replace an image of the data. Choose another name.")
    indices = np.arange(len(data))
    room = min(1000, SHEET_PIXELS // math.prod(data.image_shape[:2]))
    if out.suffix.lower() == ".png" and len(data) > room:
        classes = data.by_class(indices)
        indices = np.concatenate([own[: max(1, room // len(classes))] for own in classes])[:room]
    data.save(indices, out)
    return len(indices)


def count_table(data: Dataset) -> str:
    rows = [*data.table(), (len(data), data.summary())]
    return "\n".join(f"{count:9,}  {name}" for count, name in rows)
