"""What the model will see: every example, unaugmented and in file order."""

import math
from pathlib import Path

import numpy as np

from zoo.data.dataset import Dataset
from zoo.errors import InputError
from zoo.pictures import save_images

SHEET_PIXELS = 4_000_000


def save_preview(data: Dataset, out: Path) -> int:
    """Return how many were written. A sheet that cannot hold all has the first of each class."""
    if out.name in data.file_names and out.exists():
        raise InputError(f"Writing {out} may replace an image of the data. Choose another name.")
    indices = np.arange(len(data))
    room = min(1000, SHEET_PIXELS // math.prod(data.image_shape[:2]))
    if out.suffix.lower() == ".png" and len(data) > room:
        each = max(1, room // len(data.class_names))
        indices = np.concatenate([members[:each] for members in data.by_class(indices)])[:room]
    save_images(data.chunks(indices), data.image_shape, data.labels[indices], data.class_names, out)
    return len(indices)


def count_table(data: Dataset) -> str:
    height, width, channels = data.image_shape
    rows = zip(data.counts(), data.class_names, strict=True)
    kind = "grey" if channels == 1 else "colour"
    lines = [f"{count:9,}  {name}" for count, name in rows]
    return "\n".join([*lines, f"{len(data):9,}  {kind} images of {width}x{height} in all"])
