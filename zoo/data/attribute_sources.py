"""Images with attributes: in a table, in an `.npz` file, or in a TFDS set."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from zoo.conditions.attributes import name_key
from zoo.conditions.classes import fold
from zoo.data import table
from zoo.data.attribute_cells import column_values, decimal_mark
from zoo.data.folder import FolderSource
from zoo.data.npz import NpzSource
from zoo.data.source import Item, ItemSource
from zoo.data.tfds import TfdsSource
from zoo.errors import InputError, listing, unknown
from zoo.imaging.folders import walk

COUNTER = re.compile(r"|(.* )?(id|index)|unnamed: \d+")  # headings of columns that number the rows


class AttributeSource(ItemSource):
    """An item's label is its place in `rows`, which has that row by the time it is given out."""

    wanted: Sequence[str]  # none for all
    chosen: list[str]
    rows: Sequence[Sequence[Any]]

    def choose(self, where: object, offered: Sequence[str], usable: Sequence[str]) -> list[str]:
        """Those that are wanted, in the data's spelling, or else the usable ones."""
        spelling = {name_key(name): name for name in offered}
        for name in self.wanted:
            if name_key(name) not in spelling:
                raise unknown("attribute", name, offered or ["none"])
        self.chosen = [spelling[name_key(name)] for name in self.wanted or usable]
        if not self.chosen:
            raise InputError(
                f"{where} needs a column named label, or some with numbers or yes and no. It has: "
                f"{listing(offered) or 'none'}."
            )
        if not self.wanted:
            others = [name for name in offered if name and name not in usable]
            self.note_left_out("columns, unless the setting attributes names them", others)
        return self.chosen


class AttributeFolder(FolderSource, AttributeSource):
    def __init__(self, root: Path, split: str | None, wanted: Sequence[str]) -> None:
        self.wanted = wanted
        self.names = []
        super().__init__(root, split)

    def _read_folders(self) -> None:
        raise InputError(f"Attributes come from a metadata.csv, and {self.root} has none.")

    def _read_table(self, path: Path, split: str | None) -> None:
        rows = table.read_table(path, split, keep_cells=True)
        nameless = [f"line {row.line}" for row in rows if not row.file_name]
        self.note_left_out(f"rows of {path.name} without a file_name", nameless)
        rows = [row for row in rows if row.file_name]
        headings = {name_key(name): name for row in rows for name in row.cells or {}}
        keys = set(map(name_key, self.wanted)) or {k for k in headings if not COUNTER.fullmatch(k)}
        pairs = (pair for row in rows for pair in (row.cells or {}).items())
        mark = decimal_mark(text for name, text in pairs if name_key(name) in keys)

        @functools.cache
        def column(name: str) -> list[Any]:
            if name == "label":
                labelled = [row for row in rows if row.label]
                classes, labels = table.classes_of(path, labelled)
                of_line = {row.line: classes[x] for row, x in zip(labelled, labels, strict=True)}
                return [of_line.get(row.line) for row in rows]
            cells = [_cell(row.cells or {}, name) for row in rows]
            return column_values(lambda i: f"{path}, line {rows[i].line}", name, cells, mark)

        def is_usable(name: str) -> bool:
            if COUNTER.fullmatch(name_key(name)):
                return False
            return name == "label" or any(isinstance(x, bool | float) for x in column(name))

        offered = ["label"] * any(row.label for row in rows) + list(headings.values())
        usable = [] if self.wanted else list(filter(is_usable, offered))
        values = zip(*map(column, self.choose(path, offered, usable)), strict=True)
        found, gaps = dict[str, Any](), []
        for row, own in zip(rows, values, strict=True):
            if None in own:
                gaps.append(f"line {row.line} ({self.chosen[own.index(None)]})")
            elif found.setdefault(name := self._locate(path, row), own) != own:
                raise InputError(f"{path}, line {row.line}: {name} has other values further up.")
        self.note_left_out(f"rows of {path.name} with an empty cell", gaps)
        self.files, self.rows = [(name, i) for i, name in enumerate(found)], list(found.values())

    @functools.cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """CelebA's table gives the bare names of files in a subfolder."""
        bare: dict[str, list[str]] = {}
        for name in walk(self.root):
            bare.setdefault(fold(PurePosixPath(name).name), []).append(name)
        return bare | super()._spellings

    def stamp(self) -> Iterator[object]:
        yield from (self.chosen, *self.rows)
        yield from super().stamp()


def _cell(cells: Mapping[str, str], name: str) -> str:
    """The lines of a .jsonl file may spell a key each in their own way."""
    if name in cells:
        return cells[name]
    return next((text for key, text in cells.items() if name_key(key) == name_key(name)), "")


class NpzAttributes(NpzSource, AttributeSource):
    partner = "labels, or attributes with attribute_names"

    def __init__(self, path: Path, split: str | None, wanted: Sequence[str]) -> None:
        super().__init__(path, split)
        self.wanted = wanted
        self._header("attributes")
        self._header("attribute_names")
        columns = self._columns(self._array("attributes"), self._array("attribute_names"))
        if "labels" in self._names():
            classes = self.class_names()
            columns = {"label": [classes[label] for label in self._labels.tolist()], **columns}
        chosen = self.choose(path, list(columns), list(columns))
        self.rows = list(zip(*(columns[name] for name in chosen), strict=True))

    def _columns(self, values: np.ndarray, names: np.ndarray) -> dict[str, list[Any]]:
        fits = values.shape == (self.count(), names.size) and values.dtype.kind in "biuf"
        if not fits or not np.isfinite(values).all() or len(np.unique(names)) < names.size:
            raise InputError(
                f"{self.path}: attributes must be finite numbers of shape ({self.count()}, "
                f"{names.size}), a column for each of the different attribute_names, unlike these "
                f"{values.dtype} of shape {values.shape}."
            )
        return dict(zip(names.astype(str).ravel().tolist(), values.T.tolist(), strict=True))

    def items(self) -> Iterator[Item]:
        return (Item("", i, image) for i, image in enumerate(self._images("images")))


class TfdsAttributes(TfdsSource, AttributeSource):
    """Single numbers, truth values and class labels, also inside a dict such as CelebA's."""

    def __init__(self, name: str, split: str | None, wanted: Sequence[str]) -> None:
        super().__init__(name, split)
        self.wanted = wanted
        self.rows: list[Sequence[Any]] = []

    def _find_keys(self, tfds: Any, info: Any) -> tuple[str, str]:
        self._leaves = {}
        for key, feature in info.features.items():
            is_group = isinstance(feature, tfds.features.FeaturesDict)
            for name, leaf in feature.items() if is_group else [(key, feature)]:
                if isinstance(leaf, tfds.features.Tensor) and leaf.shape == ():
                    names = leaf.names if isinstance(leaf, tfds.features.ClassLabel) else None
                    if np.dtype(leaf.np_dtype).kind in "biuf":
                        self._leaves[name] = (key if is_group else None), names
        grouped = [name for name, (group, _) in self._leaves.items() if group == "attributes"]
        plain = [name for name in self._leaves if not COUNTER.fullmatch(name_key(name))]
        self.choose(f"tfds:{self.name}", list(self._leaves), grouped or plain)
        return (self._key_of(info, tfds.features.Image, "image"),) * 2

    def items(self) -> Iterator[Item]:
        for batch in self._batches(256 if len(self.shapes()) == 1 else 1):
            columns = []
            for name in self.chosen:
                group, names = self._leaves[name]
                values = (batch[group] if group else batch)[name]
                if not np.isfinite(values).all() or (names and values.min() < 0):
                    raise InputError(f"Some images of tfds:{self.name} have no {name}.")
                columns.append([names[x] for x in values] if names else values.tolist())
            for pixels, row in zip(batch[self._keys[0]], zip(*columns, strict=True), strict=True):
                self.rows.append(row)
                yield Item("", len(self.rows) - 1, pixels)
