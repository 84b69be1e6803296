"""What reading the data of each kind of condition has in common."""

import hashlib
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, NamedTuple

import numpy as np
from tqdm import tqdm

from zoo.data.dataset import Dataset
from zoo.data.source import Source
from zoo.errors import InputError, listing
from zoo.imaging import decoding
from zoo.limits import Shape


class Example(NamedTuple):
    pixels: np.ndarray
    content: bytes  # of the files themselves, because JPEG decoders differ a little
    white: int = 255  # the stored value that was taken for white


class LeftOut(Exception):
    """An example that cannot be used. It takes what to call such ones, and details of this one."""


class Reader(ABC):
    """Args:
    like: the condition of the model that the data is for, if there is one already.
    settings: values for `Settings`, and maybe others.
    habits: what the model's card says of its own data.
    """

    Settings: ClassVar[Any]  # those that belong to a run on such data, and not to its model

    def __init__(self, like: Any, settings: Mapping[str, Any], habits: Mapping[str, Any]) -> None:
        self.like, self.settings, self.habits = like, settings, habits

    def variant(self) -> object:
        """What, beside the files, decides the examples."""
        return None

    @abstractmethod
    def open(self, kind: str, where: Any, split: str | None) -> Source:
        """A source, whose kind is "tfds", "npz" or "folder"."""

    @abstractmethod
    def own_shape(self, sources: Sequence[Any]) -> Shape:
        """The images' shape, where the user names none."""

    @abstractmethod
    def decode(self, sources: Sequence[Any], shape: Shape, file: BinaryIO) -> dict[str, Any]:
        """Write every example, and return what `write_examples` does and what `dataset` needs."""

    @abstractmethod
    def dataset(self, common: dict[str, Any], index: dict[str, Any]) -> Dataset:
        """`common` has the fields that every `Dataset` takes."""


def content_of(picture: Path | np.ndarray) -> bytes:
    if isinstance(picture, np.ndarray):
        return picture.tobytes()
    with picture.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def write_examples(
    items: Iterable[Any], total: int, read: Callable[[Any], Example], file: BinaryIO
) -> tuple[list[int], dict[str, Any]]:
    """The positions of the items that were written, and their `content`, `file_names`, `notes`."""
    content, written, file_names = hashlib.sha256(), [], []
    depths: dict[int, list[str]] = {}
    skipped: dict[str, list[str]] = {}
    results = _read_all(iter(items), read)
    with tqdm(
        results, "Reading", total, leave=False, unit=" images", delay=1, mininterval=1
    ) as progress:
        for position, (name, result) in enumerate(progress):
            if isinstance(result, str):
                skipped.setdefault(result, []).append(name)
                continue
            file.write(result.pixels.tobytes())
            content.update(result.content)
            depths.setdefault(result.white, []).append(name)
            written.append(position)
            file_names.append(name)
    notes = [
        f"Left out {len(names):,} {reason}{'s' * (len(names) > 1)}: {listing(names, 100)}."
        for reason, names in sorted(skipped.items())
    ]
    if depths.keys() >= {4095, 65535}:
        notes.append(
            f"Of the 16-bit files, these have no value above 4095 and were read as 12-bit, so "
            f"brighter than the rest: {listing(depths[4095])}. If they are just dark, convert the "
            "set to 8 bits."
        )
    if not written:
        raise InputError(" ".join(["The data has no images that can be used.", *notes]))
    return written, {"content": content.hexdigest(), "file_names": file_names, "notes": notes}


def _read_all(
    items: Iterator[Any], read: Callable[[Any], Example]
) -> Iterator[tuple[str, Example | str]]:
    def attempt(item: Any) -> tuple[str, Example | str]:
        try:
            return item.name, read(item)
        except InputError:
            raise
        except LeftOut as reason:
            return f"{item.name} {reason.args[1]}".strip(), reason.args[0]
        except FileNotFoundError, NotADirectoryError:
            return item.name, "missing file"
        except decoding.UNREADABLE:
            return item.name, "unreadable file"

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        while chunk := list(itertools.islice(items, 64)):
            # Arrays have no names, and are quicker to copy than to hand to a thread.
            yield from (pool.map if chunk[0].name else map)(attempt, chunk)
