"""`zoo generate`: from the command's words to files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from zoo import presets
from zoo.conditions.base import Request
from zoo.errors import InputError, listing
from zoo.limits import check_seed
from zoo.loading import load, load_quickest
from zoo.pictures import check_images_path, check_room, is_one_file, is_ours, save_images
from zoo.sampling import check_truncation


def generate_files(
    model: str,
    words: Sequence[str],
    count: int,
    seed: int,
    truncation: float | None,
    runtime: str | None,
    out: Path,
) -> int:
    """Return how many images were written."""
    check_seed(seed)
    check_truncation(truncation)
    check_images_path(out)
    sampler = load_quickest(model, runtime)
    request, usual = sampler.condition.request(words, count), sampler.image_shape
    total, sizes = len(request.names), request.sides or {usual[:2]}
    _check_out(request, out)
    if sizes != {usual[:2]} and runtime is None and model in presets.list_presets():
        sampler = load(model)  # its TFLite file has one size
    for sides in sizes:
        sampler.check_sides(sides)
        check_room(out, total, (*sides, usual[2]))

    with tqdm(total=total, unit=" images", disable=len(request.files) < 2 and total < 10**5) as bar:

        def counted() -> Iterator[np.ndarray]:
            for batch in sampler.generate_stream(request.inputs, seed, truncation):
                yield batch
                bar.update(len(batch))

        save_images(counted(), request.names, out, request.arrays, request.columns)
    return total


def _check_out(request: Request, out: Path) -> None:
    if len(request.sides) > 1 and is_one_file(out):
        sizes = (f"{width}x{height}" for height, width in sorted(request.sides))
        raise InputError(f"Images of {listing(sizes)} do not fit one file. Make --out a folder.")
    if request.files:
        written = [out] if is_one_file(out) else [out / name for name in request.names]
        check_nothing_lost(out, written, request.files)


def check_nothing_lost(out: Path, written: Sequence[Path], read: Sequence[Path]) -> None:
    """Of what exists, only `out` itself and the zoo's own pictures may be replaced."""
    inputs = {_identity(path) for path in read if os.path.isfile(path)}
    if lost := [path for path in written if path.exists() and _identity(path) in inputs]:
        raise InputError(f"That would overwrite the input {lost[0]}. Choose another --out.")
    others = (path for path in written if path != out and path.exists() and not is_ours(path))
    if lost := list(others):  # such as the real targets, which have the inputs' names
        raise InputError(
            f"That would overwrite {lost[0]}, which the zoo did not make. Choose another --out."
        )


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
