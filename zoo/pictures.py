"""Images to files: one sheet, one `.npz`, or a folder of PNGs. No framework."""

import itertools
import math
import textwrap
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from zoo.conditions.base import Inputs, Sweep, count_of
from zoo.errors import InputError
from zoo.files import PathLike, check_writable, replacing, scratch_folder
from zoo.imaging import to_image
from zoo.limits import MAX_FILE_PIXELS, check_array_bytes
from zoo.sampling import Sampler, noise_source

GAP = 2
MAKER = "cgan-zoo"
GRID_ROWS, GRID_COLUMNS = 8, 24
PICTURE_ROWS = 3


def check_picture_path(path: PathLike) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() != ".png":
        raise InputError(f"This picture is a PNG, so its name must end in .png, unlike {path}.")
    check_writable(path.parent)
    return path


def is_one_file(path: Path) -> bool:
    return path.suffix.lower() in (".png", ".npz")


def is_ours(path: Path) -> bool:
    """Whether `save_images` wrote this file into a folder."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get("Software") == MAKER
    except OSError, Image.DecompressionBombError:
        return False


def check_images_path(path: Path) -> None:
    check_writable(path.parent if is_one_file(path) else path)


def check_room(path: Path, count: int, shape: Sequence[int]) -> None:
    """Refuse more images than one file of that kind takes."""
    if is_one_file(path):
        check_array_bytes(f"{count:,} images", count * math.prod(shape))
    if path.suffix.lower() == ".png" and count * math.prod(shape[:2]) > MAX_FILE_PIXELS // 4:
        raise InputError(f"{count:,} images do not fit one sheet. Use .npz or a folder.")


def sheet(images: np.ndarray, columns: int) -> np.ndarray:
    """Images in rows, with white lines between them."""
    count, height, width, channels = images.shape
    rows = math.ceil(count / columns)
    padding = ((0, rows * columns - count), (0, GAP), (0, GAP), (0, 0))
    tiles = np.pad(images, padding, constant_values=255)
    tiles = tiles.reshape(rows, columns, height + GAP, width + GAP, channels).swapaxes(1, 2)
    return tiles.reshape(rows * (height + GAP), columns * (width + GAP), channels)[:-GAP, :-GAP]


def grid(
    model: Sampler, seed: int = 0, inputs: Inputs | None = None, targets: np.ndarray | None = None
) -> np.ndarray:
    """A sheet in which a row shares its noise and a column its condition.

    Conditions that are pictures stand in the first row, and their `targets` in the last. Sentences
    and codes have titled rows of their own.
    """
    if sweeps := model.condition.sweeps():
        return _titled_rows(model, sweeps, seed)
    if inputs is None:
        examples = model.condition.examples()
        inputs = model.condition.encode(examples[:: math.ceil(len(examples) / GRID_COLUMNS)])
    shown, columns = model.condition.pictures(inputs), count_of(inputs)
    rows = GRID_ROWS if shown is None else PICTURE_ROWS
    made = [
        batch
        for noise in noise_source(seed).randn(rows, 1, model.noise_dim)
        for batch in model.generate_batches(inputs, noise=noise.repeat(columns, axis=0))
    ]
    return sheet(stacked([x for x in (shown, *made, targets) if x is not None]), columns)


def _titled_rows(model: Sampler, sweeps: Sequence[Sweep], seed: int) -> np.ndarray:
    noise = noise_source(seed).randn(1 + max(max(row.noises) for row in sweeps), model.noise_dim)
    columns, tiles = max(len(row.noises) for row in sweeps), list[np.ndarray]()
    for row in sweeps:
        tiles += model.generate_batches(row.inputs, noise=noise[list(row.noises)])
        tiles.append(np.full((columns - len(row.noises), *model.image_shape), 255, np.uint8))
    return titled_sheet(np.concatenate(tiles), [row.title for row in sweeps])


def titled_sheet(images: np.ndarray, titles: Sequence[str]) -> np.ndarray:
    """A row of images for each title, which stands on its right."""
    pixels, pitch = sheet(images, len(images) // len(titles)), images.shape[1] + GAP
    letters = min(44, max(map(len, titles)))
    margin = Image.new("L", (7 * letters + 8 * bool(letters), len(pixels)), 255)
    for i, title in enumerate(titles):
        most = max(1, pitch // 15)
        lines = textwrap.wrap(title, max(letters, 4), max_lines=most, placeholder="...")
        place = 4, (i + 0.5) * pitch - 7.5 * len(lines)
        ImageDraw.Draw(margin).text(place, "\n".join(lines), 0, font_size=12, spacing=3)
    written = np.atleast_3d(np.asarray(margin)).repeat(pixels.shape[2], axis=2)
    return np.concatenate([pixels, written], axis=1)


def stacked(batches: Sequence[np.ndarray]) -> np.ndarray:
    """One array, in colour if any of the images is."""
    channels = max(batch.shape[3] for batch in batches)
    return np.concatenate([batch.repeat(channels // batch.shape[3], axis=3) for batch in batches])


def save_png(pixels: np.ndarray, path: Path) -> None:
    with replacing(path) as draft:
        to_image(pixels).save(draft, "PNG")


def save_gif(frames: np.ndarray, path: Path) -> None:
    """There and back again, so that it loops with no jump."""
    first, *others = map(to_image, [*frames, *frames[-2:0:-1]])
    with replacing(path) as draft:
        first.save(draft, "GIF", save_all=True, append_images=others, duration=80, loop=0)


def save_marked(pixels: np.ndarray, path: Path) -> None:
    """A PNG that `is_ours`."""
    (mark := PngInfo()).add_text("Software", MAKER)
    path.parent.mkdir(exist_ok=True)
    to_image(pixels).save(path, "PNG", compress_level=3, pnginfo=mark)


def save_sheet(images: np.ndarray, path: Path, columns: int) -> None:
    save_png(sheet(images, columns), path)


def save_images(
    batches: Iterable[np.ndarray],
    names: Sequence[str],
    path: Path,
    arrays: Mapping[str, np.ndarray | Iterable[np.ndarray]],
    columns: int | None = None,
) -> None:
    """Write by the path's ending. Only a sheet is held in memory whole.

    Args:
        names: the files' names in a folder, one for each image.
        arrays: what an `.npz` holds beside the images: whole, or in batches with a row for each.
    """
    if path.suffix.lower() == ".png":
        first, batches = _peek(batches)
        check_room(path, len(names), first.shape[1:])
        square, line = math.ceil(math.sqrt(len(names))), min(10, 1600 // first.shape[2])
        save_sheet(stacked(list(batches)), path, columns or max(square, min(len(names), line)))
    elif path.suffix.lower() == ".npz":
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, parts in {"images": batches, **arrays}.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    _write_array(file, parts, len(names))
    else:
        with scratch_folder(path) as scratch:
            images = (pixels for batch in batches for pixels in batch)
            for name, pixels in zip(names, images, strict=True):
                save_marked(pixels, scratch / "next")
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / "next").replace(path / name)


def _peek(batches: Iterable[np.ndarray]) -> tuple[np.ndarray, Iterable[np.ndarray]]:
    rest = iter(batches)
    first = next(rest)
    return first, itertools.chain([first], rest)


def _write_array(file: IO[bytes], parts: np.ndarray | Iterable[np.ndarray], rows: int) -> None:
    if isinstance(parts, np.ndarray):
        np.lib.format.write_array(file, parts, allow_pickle=False)
        return
    first, parts = _peek(parts)
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": (rows, *first.shape[1:])}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(part.tobytes() for part in parts)
