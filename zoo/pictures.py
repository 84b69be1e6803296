"""Images to files: one sheet, one `.npz`, or a folder of PNGs. No framework."""

import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from zoo.errors import InputError
from zoo.files import PathLike, check_writable, replacing, scratch_folder
from zoo.limits import MAX_FILE_PIXELS
from zoo.sampling import Sampler, noise_source

GAP = 2
GRID_ROWS, GRID_COLUMNS = 8, 24


def check_picture_path(path: PathLike) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() != ".png":
        raise InputError(f"This picture is a PNG, so its name must end in .png, unlike {path}.")
    check_writable(path.parent)
    return path


def check_images_path(path: Path) -> None:
    check_writable(path.parent if path.suffix.lower() in (".png", ".npz") else path)


def sheet(images: np.ndarray, columns: int) -> np.ndarray:
    """Images in rows, with white lines between them."""
    count, height, width, channels = images.shape
    rows = math.ceil(count / columns)
    padding = ((0, rows * columns - count), (0, GAP), (0, GAP), (0, 0))
    tiles = np.pad(images, padding, constant_values=255)
    tiles = tiles.reshape(rows, columns, height + GAP, width + GAP, channels).swapaxes(1, 2)
    return tiles.reshape(rows * (height + GAP), columns * (width + GAP), channels)[:-GAP, :-GAP]


def grid(model: Sampler, seed: int = 0, rows: int = GRID_ROWS) -> np.ndarray:
    """A sheet in which a row shares its noise and a column its condition."""
    examples = model.condition.examples()
    examples = examples[:: math.ceil(len(examples) / GRID_COLUMNS)]
    noise = noise_source(seed).randn(rows, model.noise_dim).repeat(len(examples), axis=0)
    return sheet(model.generate(examples * rows, noise=noise), len(examples))


def to_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def save_png(pixels: np.ndarray, path: Path) -> None:
    with replacing(path) as draft:
        to_image(pixels).save(draft, "PNG")


def save_sheet(images: np.ndarray, path: Path, columns: int) -> None:
    save_png(sheet(images, columns), path)


def save_images(
    batches: Iterable[np.ndarray],
    image_shape: Sequence[int],
    labels: np.ndarray,
    class_names: Sequence[str],
    path: Path,
    columns: int | None = None,
) -> None:
    """Write by the path's ending. Only a sheet is held in memory whole."""
    if path.suffix.lower() == ".png":
        if len(labels) * math.prod(image_shape[:2]) > MAX_FILE_PIXELS // 4:
            raise InputError(f"{len(labels):,} images do not fit one sheet. Use .npz or a folder.")
        square = math.ceil(math.sqrt(len(labels)))
        save_sheet(
            np.concatenate(list(batches)), path, columns or max(square, min(len(labels), 10))
        )
    elif path.suffix.lower() == ".npz":
        with replacing(path) as draft:
            with draft.open("wb") as start:
                np.savez(start, labels=labels, class_names=np.array(class_names))
            header = {"descr": "|u1", "fortran_order": False, "shape": (len(labels), *image_shape)}
            with (
                zipfile.ZipFile(draft, "a") as archive,
                archive.open("images.npy", "w", force_zip64=True) as file,
            ):
                np.lib.format.write_array_header_1_0(file, header)
                file.writelines(batch.tobytes() for batch in batches)
    else:
        digits = max(4, len(str(len(labels))))
        with scratch_folder(path) as scratch:
            for i, pixels in enumerate(pixels for batch in batches for pixels in batch):
                name = re.sub(r"[^\w-]+", "_", class_names[labels[i]])[:40]
                draft = scratch / f"{i:0{digits}}-{name}.png"
                to_image(pixels).save(draft, "PNG")
                draft.replace(path / draft.name)
