"""Opens the sources, and decodes them once into the cache."""

import contextlib
import hashlib
import itertools
import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from tqdm import tqdm

from zoo.conditions import ClassCondition
from zoo.data import images
from zoo.data.dataset import Dataset
from zoo.data.folder import FolderSource
from zoo.data.npz import NpzSource
from zoo.data.source import Item, Shape, Source
from zoo.data.tfds import TfdsSource
from zoo.errors import InputError, listing
from zoo.files import SCRATCH_PREFIX, PathLike, cache_folder, replacing, write_json
from zoo.limits import MIN_SIDE, check_image_shape
from zoo.terminal import say

Sources = PathLike | Sequence[PathLike]
Size = int | str | None
CACHE_VERSION = 1  # raise it when decoding changes
DEFAULT_SIDE = 64


def load_data(
    data: Sources, size: Size = None, split: str | None = None, channels: int | None = None
) -> Dataset:
    """Read `tfds:NAME`, `.npz` files or folders, and say what had to be left out.

    `size` is a side or "WIDTHxHEIGHT". Without `channels`, all-grey data has 1 and any other 3.
    """
    sides = parse_size(size)
    with images.reading_images():
        sources = [_open(spec, split) for spec in as_list(data)]
        slot = _digest([CACHE_VERSION, *(source.identity for source in sources)])
        state = _digest(itertools.chain.from_iterable(source.stamp() for source in sources))
        stem = cache_folder("data") / f"{slot}-{state}"
        own = _own_shape(sources, stem.with_suffix(".json"))
        shape = check_image_shape((*(sides or own[:2]), channels or own[2]))
        pixels = stem.with_name(f"{stem.name}-{'x'.join(map(str, shape))}.pixels")
        index = _cached_index(pixels) or _decode_all(sources, shape, pixels)
    for note in (*(note for source in sources for note in source.notes), *index["notes"]):
        say(note)
    return Dataset(
        pixels,
        shape,
        np.array(index["labels"], np.int32),
        **{key: index[key] for key in ("class_names", "file_names", "about", "fingerprint")},
    )


def as_list(data: Sources) -> Sequence[PathLike]:
    specs = data if isinstance(data, list | tuple) else [data]
    if not specs or not all(isinstance(spec, str | os.PathLike) and spec != "" for spec in specs):
        raise InputError("Give the data as tfds:NAME, an .npz file, a folder, or a list of those.")
    return specs  # type: ignore[return-value]


def check_apart(out: Path, data: Sequence[PathLike]) -> None:
    """Refuse to write where that would replace the data, or add to it."""
    target = out.resolve()
    for source in (Path(spec).expanduser().resolve() for spec in data):
        is_loose_file = target.parent == source and target.suffix.lower() in (".png", ".npz")
        if target.is_relative_to(source) and not is_loose_file:
            raise InputError(f"Writing {out} would change the data. Choose a place outside it.")


def parse_size(size: Size) -> tuple[int, int] | None:
    """(height, width)."""
    if size is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×]\s*(\d{1,9})\s*)?", str(size))
    if not match:
        raise InputError(f"A size is a side or WIDTHxHEIGHT, such as 64 or 96x64, not {size!r}.")
    return check_image_shape((int(match[2] or match[1]), int(match[1]), 1))[:2]


def format_size(image_shape: Sequence[int]) -> str:
    """What `parse_size` reads: WIDTHxHEIGHT."""
    return f"{image_shape[1]}x{image_shape[0]}"


def _open(spec: PathLike, split: str | None) -> Source:
    if isinstance(spec, str) and spec.startswith("tfds:"):
        return TfdsSource(spec.removeprefix("tfds:"), split)
    path = Path(spec).expanduser()
    if path.is_dir():
        return FolderSource(path, split)
    if path.suffix.lower() == ".npz" and path.is_file():
        return NpzSource(path, split)
    raise InputError(f"No data at {str(spec)[:200]!r}. Give tfds:NAME, an .npz file or a folder.")


def _digest(values: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(ascii(value).encode())
    return digest.hexdigest()[:16]


def _cached_index(pixels: Path) -> dict[str, Any] | None:
    with contextlib.suppress(OSError, ValueError):
        index: dict[str, Any] = json.loads(pixels.with_suffix(".json").read_bytes())
        if pixels.stat().st_size == len(index["labels"]) * np.prod(index["image_shape"]):
            return index
    return None


def _own_shape(sources: list[Source], cached: Path) -> list[int]:
    """Prepared sets, and small files, keep a size that they share. Other images become 64x64."""
    with contextlib.suppress(OSError, ValueError):
        return list(json.loads(cached.read_bytes()))
    shapes = set().union(*(source.shapes() for source in sources))
    sides, *others = {shape[:2] for shape in shapes} or {(DEFAULT_SIDE, DEFAULT_SIDE)}
    small = min(sides) >= MIN_SIDE and max(sides) <= DEFAULT_SIDE
    if others or not (small or all(source.is_curated for source in sources)):
        sides = (DEFAULT_SIDE, DEFAULT_SIDE)
    own = [*sides, max((shape[2] for shape in shapes), default=1)]
    write_json(cached, own)
    return own


def _sweep(pixels: Path) -> None:
    """Delete earlier states of these sources, and what a killed process left over a day ago."""
    slot, state, _ = pixels.name.split("-")
    for path in pixels.parent.iterdir():
        with contextlib.suppress(OSError):  # another process may be using it
            if path.name.startswith(slot) and state not in path.name:
                path.unlink()
            elif (
                path.name.startswith(SCRATCH_PREFIX) and path.stat().st_mtime < time.time() - 86400
            ):
                shutil.rmtree(path)


def _decode_all(sources: list[Source], shape: Shape, pixels: Path) -> dict[str, Any]:
    _sweep(pixels)
    own_names = [ClassCondition(tuple(source.class_names())).names for source in sources]
    names = list(ClassCondition(tuple(dict.fromkeys(itertools.chain(*own_names)))).names)
    label_of = {name: label for label, name in enumerate(names)}
    items = (
        item._replace(label=label_of[own[item.label]])
        for source, own in zip(sources, own_names, strict=True)
        for item in source.items()
    )
    total = sum(source.count() for source in sources)
    progress = tqdm(items, "Reading", total, leave=False, unit=" images", delay=1, mininterval=1)
    with progress, replacing(pixels) as draft, draft.open("wb") as file:
        index = _write_pixels(iter(progress), shape, file)

    # An array's labels are fixed indices. A folder's classes are only those that have images.
    counts = np.bincount(index["labels"], minlength=len(names))
    if empty := [name for name, count in zip(names, counts, strict=True) if not count]:
        index["notes"].append(f"Classes with no images ({len(empty):,}): {listing(empty)}.")
        if not any(source.is_curated for source in sources):
            names = [name for name, count in zip(names, counts, strict=True) if count]
            index["labels"] = (np.cumsum(counts > 0) - 1)[index["labels"]].tolist()
    abouts = [source.about() for source in sources]
    about = {
        key: ", ".join(dict.fromkeys(one[key] for one in abouts if key in one))
        for key in dict.fromkeys(itertools.chain(*abouts))
    }
    fingerprint = _digest([index.pop("content"), index["labels"], shape])
    index |= {
        "class_names": names,
        "image_shape": shape,
        "about": about,
        "fingerprint": fingerprint,
    }
    write_json(pixels.with_suffix(".json"), index)
    return index


def _write_pixels(items: Iterator[Item], shape: Shape, file: BinaryIO) -> dict[str, Any]:
    """The content's digest is of the files' bytes, because JPEG decoders differ a little."""

    def read(item: Item) -> tuple[images.Decoded, bytes] | str:
        if isinstance(item.image, np.ndarray):
            return images.Decoded(images.fit_array(item.image, shape), 255), item.image.tobytes()
        try:
            with item.image.open("rb") as source:
                return images.decode(item.image, shape), hashlib.file_digest(
                    source, "sha256"
                ).digest()
        except (FileNotFoundError, NotADirectoryError):
            return "missing"
        except images.UNREADABLE:
            return "unreadable"

    content, labels, file_names = hashlib.sha256(), [], []
    depths: dict[int, list[str]] = {}
    skipped: dict[str, list[str]] = {"missing": [], "unreadable": []}
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        while chunk := list(itertools.islice(items, 64)):
            mapper: Any = map if isinstance(chunk[0].image, np.ndarray) else pool.map
            for item, result in zip(chunk, mapper(read, chunk), strict=True):
                if isinstance(result, str):
                    skipped[result].append(item.name)
                    continue
                decoded, digest = result
                file.write(decoded.pixels.tobytes())
                content.update(digest)
                depths.setdefault(decoded.white, []).append(item.name)
                labels.append(item.label)
                file_names.append(item.name)
    notes = [
        f"Left out {len(names):,} {reason} file{'s' * (len(names) > 1)}: {listing(names, 100)}."
        for reason, names in skipped.items()
        if names
    ]
    if depths.keys() >= {4095, 65535}:
        notes.append(
            f"Of the 16-bit files, these have no value above 4095 and were read as 12-bit, so "
            f"brighter than the rest: {listing(depths[4095])}. If they are just dark, convert the "
            "set to 8 bits."
        )
    if not labels:
        raise InputError(" ".join(["The data has no readable images.", *notes]))
    return {
        "content": content.hexdigest(),
        "labels": labels,
        "file_names": file_names,
        "notes": notes,
    }
