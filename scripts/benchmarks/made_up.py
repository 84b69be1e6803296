"""Data that nothing was tuned to."""

from pathlib import Path

import numpy as np
from PIL import Image

from zoo.registry import ENTRIES


def make_photos(folder: Path, count: int, size: tuple[int, int], mode: str, classes: int) -> Path:
    """Smooth, distinct JPEG files."""
    source = np.random.RandomState(0)
    for i in range(count):
        path = folder / f"class {i % classes}" / f"{i}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(source.randint(0, 256, (6, 8, 3), dtype=np.uint8))
        coarse.convert(mode).resize(size, Image.Resampling.BICUBIC).save(path)
    return folder


def data_for(entry: str, work: Path) -> Path:
    """400 pairs of 256x256, or 2,000 colour images of 64x64 with a class and a caption each."""
    is_paired = ENTRIES[entry].kind in ("image", "label_map")
    folder = work / ("pairs" if is_paired else "photos")
    if folder.exists():
        return folder
    if is_paired:
        photos = make_photos(folder / "photos", 400, (256, 256), "RGB", classes=1)
        (maps := folder / "labels" / "class 0").mkdir(parents=True)
        for path in photos.rglob("*.jpg"):
            Image.open(path).convert("L").point(lambda x: x // 22).save(maps / f"{path.stem}.png")
    else:
        for path in list(make_photos(folder, 2000, (64, 64), "RGB", classes=10).rglob("*.jpg")):
            caption = f"a photo of {path.parent.name}, in style {int(path.stem) % 97}"
            path.with_suffix(".txt").write_text(caption, encoding="utf-8")
    return folder
