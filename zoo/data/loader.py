"""Opens the sources, and decodes them once into the cache."""

import contextlib
import hashlib
import itertools
import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from zoo import registry
from zoo.conditions import Condition
from zoo.data.dataset import Dataset
from zoo.data.reader import Reader
from zoo.data.source import NoClasses, Source
from zoo.errors import InputError
from zoo.files import SCRATCH_PREFIX, PathLike, cache_folder, replacing, write_json
from zoo.imaging.decoding import file_shape, reading_images
from zoo.imaging.folders import list_entries
from zoo.limits import Shape, check_image_shape
from zoo.pictures import is_one_file
from zoo.settings import make
from zoo.terminal import say

Sources = PathLike | Sequence[PathLike]
Size = int | str | None
CACHE_VERSION = 3  # raise it when decoding changes


def load_data(
    data: Sources,
    size: Size = None,
    split: str | None = None,
    channels: int | None = None,
    condition: str | list[str] | Condition = "class",
    settings: Mapping[str, Any] | None = None,
    habits: Mapping[str, Any] | None = None,
) -> Any:
    """Read `tfds:NAME`, `.npz` files or folders as a `Dataset`, and say what had to be left out.

    Args:
        size: a side or "WIDTHxHEIGHT".
        channels: by default, all-grey data has 1 and any other 3.
        condition: the kind of the examples' conditions, or several to try in turn, or the condition
            of their model.
        settings: a run's settings, of which some say how to read.
        habits: how the model's own data was read, which holds where it fits.
    """
    if isinstance(condition, list):
        for kind in condition[:-1]:
            with contextlib.suppress(NoClasses):
                return load_data(data, size, split, channels, kind, settings, habits)
        condition = condition[-1]
    if sides := parse_size(size):
        check_image_shape((*sides, 1))
    kind, like = (condition, None) if isinstance(condition, str) else (condition.kind, condition)
    reader: Reader = registry.reader_class(kind)(like, settings or {}, habits or {})
    with reading_images():
        sources = [reader.open(*_locate(spec), split) for spec in as_list(data)]
        slot = _digest([CACHE_VERSION, reader.variant(), *(one.identity for one in sources)])
        state = _digest(itertools.chain.from_iterable(source.stamp() for source in sources))
        stem = cache_folder("data") / f"{slot}-{state}"
        own = _own_shape(reader, sources, stem.with_suffix(".json"))
        shape = check_image_shape((*(sides or own[:2]), channels or own[2]))
        pixels = stem.with_name(f"{stem.name}-{'x'.join(map(str, shape))}.pixels")
        index = _cached_index(pixels) or _decode_all(reader, sources, shape, pixels)
    for note in (*(note for source in sources for note in source.notes), *index["notes"]):
        say(note)
    common = {key: index[key] for key in ("file_names", "about", "fingerprint")}
    return reader.dataset(common | {"pixels": pixels, "image_shape": shape}, index)


def load_data_for(
    model: Any,
    data: Sources,
    split: str | None,
    settings: Mapping[str, Any] | None,
    condition: Condition | None = None,
) -> Dataset:
    """The data as a trained model takes it: at its size, and read the way that its own was."""
    settings = vars(make(registry.reader_class(model.condition.kind).Settings, settings or {}))
    size, channels = format_size(model.image_shape), model.image_shape[2]
    like = model.condition if condition is None else condition
    dataset: Dataset = load_data(data, size, split, channels, like, settings, model.training_data)
    model.condition.check_scorable(dataset.condition)
    return dataset


def as_list(data: Sources) -> Sequence[PathLike]:
    specs = data if isinstance(data, list | tuple) else [data]
    if not specs or not all(isinstance(spec, str | os.PathLike) and spec != "" for spec in specs):
        raise InputError("Give the data as tfds:NAME, an .npz file, a folder, or a list of those.")
    return specs  # type: ignore[return-value]


def check_apart(out: Path, data: Sequence[PathLike]) -> None:
    """Refuse to write where that would replace the data, or add to it."""
    target = out.resolve()
    for source in (Path(spec).expanduser().resolve() for spec in data):
        if target.is_relative_to(source) and not _stands_apart(target, source):
            raise InputError(f"Writing {out} would change the data. Choose a place outside it.")


def _stands_apart(target: Path, source: Path) -> bool:
    """Whether it is a file beside the data's subfolders, where no image counts as data."""
    if target.parent != source or not is_one_file(target):
        return False
    entries = list_entries(source)
    loose = (Path(entry) for entry in entries if entry.is_file() and entry.name != target.name)
    return any(entry.is_dir() for entry in entries) and not any(map(file_shape, loose))


def parse_size(size: Size) -> tuple[int, int] | None:
    """(height, width)."""
    if size is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×]\s*(\d{1,9})\s*)?", str(size))
    if not match:
        raise InputError(f"A size is a side or WIDTHxHEIGHT, such as 64 or 96x64, not {size!r}.")
    return int(match[2] or match[1]), int(match[1])


def format_size(image_shape: Sequence[int]) -> str:
    """What `parse_size` reads: WIDTHxHEIGHT."""
    return f"{image_shape[1]}x{image_shape[0]}"


def _locate(spec: PathLike) -> tuple[str, str | Path]:
    if isinstance(spec, str) and spec.startswith("tfds:"):
        return "tfds", spec.removeprefix("tfds:")
    path = Path(spec).expanduser()
    if path.is_dir():
        return "folder", path
    if path.suffix.lower() == ".npz" and path.is_file():
        return "npz", path
    raise InputError(f"No data at {str(spec)[:200]!r}. Give tfds:NAME, an .npz file or a folder.")


def _digest(values: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(ascii(value).encode())
    return digest.hexdigest()[:16]


def _cached_index(pixels: Path) -> dict[str, Any] | None:
    with contextlib.suppress(OSError, ValueError):
        index: dict[str, Any] = json.loads(pixels.with_suffix(".json").read_bytes())
        if pixels.stat().st_size == index["bytes"]:
            return index
    return None


def _own_shape(reader: Reader, sources: list[Source], cached: Path) -> Sequence[int]:
    with contextlib.suppress(OSError, ValueError):
        return list(json.loads(cached.read_bytes()))
    write_json(cached, own := reader.own_shape(sources))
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


def _decode_all(
    reader: Reader, sources: list[Source], shape: Shape, pixels: Path
) -> dict[str, Any]:
    _sweep(pixels)
    with replacing(pixels) as draft, draft.open("wb") as file:
        index = reader.decode(sources, shape, file)
        index["bytes"] = file.tell()
    abouts = [source.about() for source in sources]
    index["about"] = {
        key: ", ".join(dict.fromkeys(one[key] for one in abouts if key in one))
        for key in dict.fromkeys(itertools.chain(*abouts))
    }
    index["fingerprint"] = _digest([*index.pop("content"), shape])
    write_json(pixels.with_suffix(".json"), index)
    return index
