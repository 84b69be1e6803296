"""What every kind of source offers to the loader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoo.data.legend_file import Line
from zoo.errors import InputError, listing
from zoo.limits import Shape


class NoClasses(InputError):
    """The images have none. They may have attributes."""


class Item(NamedTuple):
    name: str  # how a message refers to it
    label: int
    image: Path | np.ndarray


class Pair(NamedTuple):
    name: str
    target: Path | np.ndarray
    source: Path | np.ndarray
    source_half: str | None = None  # "left" or "right", where the two are one file


class Source(ABC):
    """Making one, and its `stamp`, are cheap: the rest is used only when the cache is stale."""

    identity: str  # which source this is
    notes: tuple[str, ...] = ()  # what the user should know about what was left out
    is_curated = True  # a prepared set, whose image size and label numbers are to be kept

    @abstractmethod
    def stamp(self) -> Iterator[object]:
        """Values that change whenever the data does."""

    @abstractmethod
    def about(self) -> dict[str, str]:
        """The name for a card and, where known, the credit and terms."""

    @abstractmethod
    def count(self) -> int: ...

    def note_left_out(self, what: str, names: list[str]) -> None:
        if names:
            self.notes += (f"Left out {what} ({len(names):,}): {listing(names)}.",)


class ItemSource(Source):
    """Single images. An item's label is its place in the source's list of classes or captions."""

    @abstractmethod
    def shapes(self) -> set[Shape]:
        """The images' own shapes, with 1 channel for grey and 3 for colour."""

    @abstractmethod
    def items(self) -> Iterator[Item]: ...


class LabelledSource(ItemSource):
    @abstractmethod
    def class_names(self) -> list[str]: ...


class CaptionSource(ItemSource):
    @abstractmethod
    def captions(self) -> list[list[str]]: ...

    def embeddings(self) -> np.ndarray | None:
        """Of shape (images, captions, length), if it has those in place of sentences."""
        return None


class PairSource(Source):
    def legend(self) -> list[Line]:
        """The classes of its label maps, if it lists them."""
        return []

    @abstractmethod
    def shapes(self) -> Iterator[tuple[Shape, Shape]]:
        """The own shapes of each target and its input, or of enough of them."""

    @abstractmethod
    def items(self) -> Iterator[Pair]: ...

    def decoding_notes(self) -> list[str]:
        """Notes that take reading images to make, and so are kept in the cache."""
        return []


def file_stamp(path: Path) -> object:
    """The change time also catches an edit that kept the size and the modification time."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
