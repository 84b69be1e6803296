"""Opens the sources, and decodes them once into the cache."""

import contextlib
import hashlib
import itertools
import json
import os
import re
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
from zoo.files import PathLike, cache_folder, replacing, write_json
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
    specs = [data] if isinstance(data, str | os.PathLike) else data
    if not isinstance(specs, Sequence) or not specs:
        raise InputError("Give the data as tfds:NAME, an .npz file, a folder, or a list of those.")
    with images.reading_images():
        sources = [_open(spec, split) for spec in specs]
        slot = _digest([CACHE_VERSION, sides, channels, *(s.identity for s in sources)])
        state = _digest(itertools.chain.from_iterable(s.stamp() for s in sources))
        pixels = cache_folder("data") / f"{slot}-{state}.pixels"
        index = _cached_index(pixels) or _decode_all(sources, sides, channels, pixels)
    for note in (*(note for source in sources for note in source.notes), *index["notes"]):
        say(note)
    return Dataset(
        pixels,
        check_image_shape(index["image_shape"]),
        np.array(index["labels"], np.int32),
        **{key: index[key] for key in ("class_names", "file_names", "about", "fingerprint")},
    )


def parse_size(size: Size) -> tuple[int, int] | None:
    """(height, width)."""
    if size is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×]\s*(\d{1,9})\s*)?", str(size))
    if not match:
        raise InputError(f"A size is a side or WIDTHxHEIGHT, such as 64 or 96x64, not {size!r}.")
    return check_image_shape((int(match[2] or match[1]), int(match[1]), 1))[:2]


def _open(spec: PathLike, split: str | None) -> Source:
    if isinstance(spec, str) and spec.startswith("tfds:"):
        return TfdsSource(spec.removeprefix("tfds:"), split)
    if isinstance(spec, str | os.PathLike) and str(spec):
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


def _choose_shape(
    sources: list[Source], sides: tuple[int, int] | None, channels: int | None
) -> Shape:
    """Arrays, and small files, keep a size that they share. Other images become 64x64."""
    shapes = set().union(*(source.shapes() for source in sources))
    own, *others = {shape[:2] for shape in shapes} or {(0, 0)}
    small = min(own) >= MIN_SIDE and max(own) <= DEFAULT_SIDE
    keep = not others and (small or all(source.is_curated for source in sources))
    sides = sides or (own if keep else (DEFAULT_SIDE, DEFAULT_SIDE))
    return check_image_shape((*sides, channels or max((s[2] for s in shapes), default=1)))


def _decode_all(
    sources: list[Source], sides: tuple[int, int] | None, channels: int | None, pixels: Path
) -> dict[str, Any]:
    own_names = [ClassCondition(tuple(source.class_names())).names for source in sources]
    names = list(ClassCondition(tuple(dict.fromkeys(itertools.chain(*own_names)))).names)
    label_of = {name: label for label, name in enumerate(names)}
    shape = _choose_shape(sources, sides, channels)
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
    for outdated in pixels.parent.glob(f"{pixels.name.partition('-')[0]}-*"):
        if outdated.stem != pixels.stem:
            with contextlib.suppress(OSError):  # another process may be reading it
                outdated.unlink()
    return index


def _write_pixels(items: Iterator[Item], shape: Shape, file: BinaryIO) -> dict[str, Any]:
    """The content's digest is of the files' bytes, because JPEG decoders differ a little."""

    def read(item: Item) -> tuple[np.ndarray, bytes] | str:
        if isinstance(item.image, np.ndarray):
            return images.fit_array(item.image, shape), item.image.tobytes()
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
    skipped: dict[str, list[str]] = {"missing": [], "unreadable": []}
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        while chunk := list(itertools.islice(items, 64)):
            mapper: Any = map if isinstance(chunk[0].image, np.ndarray) else pool.map
            for item, result in zip(chunk, mapper(read, chunk), strict=True):
                if isinstance(result, str):
                    skipped[result].append(item.name)
                    continue
                file.write(result[0].tobytes())
                content.update(result[1])
                labels.append(item.label)
                file_names.append(item.name)
    notes = [
        f"Left out {len(names):,} {reason} file{'s' * (len(names) > 1)}: {listing(names, 100)}."
        for reason, names in skipped.items()
        if names
    ]
    if not labels:
        raise InputError(" ".join(["The data has no readable images.", *notes]))
    return {
        "content": content.hexdigest(),
        "labels": labels,
        "file_names": file_names,
        "notes": notes,
    }
