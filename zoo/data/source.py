"""What every kind of source offers to the loader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

Shape = tuple[int, int, int]


class Item(NamedTuple):
    name: str  # how a message refers to it
    label: int
    image: Path | np.ndarray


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
    def class_names(self) -> list[str]: ...

    @abstractmethod
    def shapes(self) -> set[Shape]:
        """The images' own shapes, with 1 channel for grey and 3 for colour."""

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def items(self) -> Iterator[Item]: ...


def file_stamp(path: Path) -> object:
    """The change time also catches an edit that kept the size and the modification time."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
