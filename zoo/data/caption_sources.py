"""Images with captions: in a table, in a text file beside each, or in an `.npz` file."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from zoo.conditions.classes import fold
from zoo.conditions.words import words_of
from zoo.data import table
from zoo.data.folder import FolderSource
from zoo.data.npz import NpzFile
from zoo.data.source import CaptionSource, Item, file_stamp
from zoo.errors import InputError
from zoo.imaging.folders import as_text, walk
from zoo.limits import Shape, check_caption_count, check_file_count


class CaptionFolder(FolderSource, CaptionSource):
    def _read_table(self, path: Path, split: str | None) -> None:
        found: dict[str, list[str]] = {}
        for row in table.read_table(path, split):
            if row.file_name:
                found.setdefault(self._locate(path, row), []).extend(row.captions)
        self._take(found, f"{path} needs a column named caption.")

    def _read_folders(self) -> None:
        found, texts = {}, dict[str, Path]()
        for folder, _, names in os.walk(self.root, followlinks=False):
            texts |= {fold(f"{folder}/{name}"): Path(folder, name) for name in names}
        for name in walk(self.root):
            spellings = (str(PurePosixPath(name).with_suffix(".txt")), f"{name}.txt")
            paths = (texts.get(fold(f"{self.root}/{x}"), self.root / x) for x in spellings)
            path = next(filter(Path.is_file, paths), None)
            found[name] = table.read_text(path).splitlines() if path else []
            check_file_count(len(found))
        self._take(
            found,
            f"{self.root} has no captions. Put a .txt file of the same name beside each image, or "
            "list them in a metadata.csv with the columns file_name and caption.",
        )

    def _take(self, found: dict[str, list[str]], if_none: str) -> None:
        kept = {name: _worded(name, captions) for name, captions in found.items()}
        if not any(kept.values()):
            raise InputError(if_none)
        self.note_left_out("images with no caption", [as_text(k) for k in kept if not kept[k]])
        self.files = [(name, i) for i, name in enumerate(filter(kept.get, kept))]
        self._captions, self.names = list(filter(None, kept.values())), []

    def stamp(self) -> Iterator[object]:
        yield self._captions
        yield from ((name, file_stamp(self.root / name)) for name, _ in self.files)

    def captions(self) -> list[list[str]]:
        return self._captions


class NpzCaptions(NpzFile, CaptionSource):
    partner = "captions or embeddings"

    def _rows(self, name: str, kinds: str, rank: int, rule: str) -> np.ndarray:
        """With an axis for each image's several."""
        rows = self._array(name) if self._header(name) else np.zeros(0)
        if (
            rows.dtype.kind not in kinds
            or rows.ndim - rank not in (0, 1)
            or len(rows) != self.count()
        ):
            raise InputError(
                f"{self.path}: {name} must be {rule}, with N = {self.count()}, not {rows.dtype} of "
                f"shape {rows.shape}."
            )
        rows = rows[:, None] if rows.ndim == rank else rows
        check_caption_count(str(self.path), rows.shape[1])
        return rows

    def embeddings(self) -> np.ndarray | None:
        if "embeddings" not in self._names():
            return None
        rows = self._rows("embeddings", "f", 2, "floats of shape (N, length) or (N, K, length)")
        if not np.isfinite(rows).all():
            raise InputError(f"{self.path}: the embeddings hold NaN or infinity.")
        return rows.astype(np.float32)

    def captions(self) -> list[list[str]]:
        rows: Any = self._rows("captions", "US", 1, "strings of shape (N,) or (N, K)")
        rows = np.char.decode(rows, "utf-8", "replace") if rows.dtype.kind == "S" else rows
        found = [_worded(f"image {i}", row) for i, row in enumerate(rows.tolist())]
        if [] in found:
            raise InputError(f"{self.path}: image {found.index([])} has no caption.")
        return found

    def shapes(self) -> set[Shape]:
        return {self._image_shape("images")}

    def items(self) -> Iterator[Item]:
        return (Item("", i, image) for i, image in enumerate(self._images("images")))


def _worded(name: str, captions: list[str]) -> list[str]:
    kept = list(dict.fromkeys(text.strip() for text in captions if words_of(text)))
    check_caption_count(name, len(kept))
    return kept
