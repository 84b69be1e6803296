"""Image files, labelled by the folder that they are in or by a metadata table."""

import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from zoo.conditions.classes import fold
from zoo.data import table
from zoo.data.source import Item, LabelledSource, NoClasses, file_stamp
from zoo.errors import InputError, listing, unknown
from zoo.imaging.decoding import file_shape
from zoo.imaging.folders import as_text, is_candidate, list_entries, walk
from zoo.limits import MAX_FILES, Shape, check_class_count, check_file_count

SPLIT_NAME = re.compile(r"(?:.*[ _-])?(?:(train)|test|val|valid|validation)(?:ing)?(?:[ _-]?set)?")


class FolderSource(LabelledSource):
    is_curated = False

    def __init__(self, root: Path, split: str | None) -> None:
        self.root, self.identity = root, f"{root.resolve()} {split}"
        self._about = about_folder(root, split)
        self.files: list[tuple[str, int]] = []  # paths below the root, with their labels
        self.root = unwrapped(root)
        if not _table_in(self.root):
            self.root, split = unwrapped(split_folder(self.root, split)), None
        if path := _table_in(self.root):
            self._read_table(path, split)
        else:
            self._read_folders()

    def _read_folders(self) -> None:
        entries = list_entries(self.root)
        folders = sorted((e.name for e in entries if e.is_dir()), key=_natural)
        if not folders:
            raise InputError(
                f"{self.root} has no class folders and no metadata.csv or metadata.jsonl. Put "
                "each class's images in a folder of their own, or list them in such a table."
            )
        check_class_count(len(folders))
        _count_quickly(self.root / folder for folder in folders)
        self.names = [as_text(folder) for folder in folders]
        for label, folder in enumerate(folders):
            for name in walk(self.root, folder):
                self.files.append((name, label))
                check_file_count(len(self.files))
        loose = [e.name for e in entries if is_candidate(e) and file_shape(Path(e))]
        self.note_left_out("images outside any class folder", sorted(loose))

    def _read_table(self, path: Path, split: str | None) -> None:
        rows = table.read_table(path, split)
        if not any(row.label for row in rows):
            raise NoClasses(f"{path} needs a column named label, with each image's class.")
        incomplete = [f"line {row.line}" for row in rows if not (row.file_name and row.label)]
        self.note_left_out(f"rows of {path.name} without a file_name or a label", incomplete)
        rows = [row for row in rows if row.file_name and row.label]
        self.names, labels = table.classes_of(path, rows)
        check_class_count(len(self.names))
        found: dict[str, int] = {}
        for row, label in zip(rows, labels, strict=True):
            name = self._locate(path, row)
            if found.setdefault(name, label) != label:
                raise InputError(f"{path}, line {row.line}: {name} has another label further up.")
        self.files = list(found.items())

    def _locate(self, listed_in: Path, row: table.Row) -> str:
        """The file's own spelling: a table from Windows or a Mac may differ in case or accents."""
        root = Path(os.path.abspath(self.root))
        path = Path(os.path.normpath(root / row.file_name.replace("\\", "/")))
        if not path.is_relative_to(root):
            raise InputError(
                f"{listed_in}, line {row.line}: {row.file_name} is outside the table's folder. "
                "A file_name is a path below it."
            )
        name = path.relative_to(root).as_posix()
        if os.path.isfile(self.root / name):
            return name
        matches = self._spellings.get(fold(name), [])
        return matches[0] if len(matches) == 1 else name

    @functools.cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in walk(self.root):
            spellings.setdefault(fold(name), []).append(name)
        return spellings

    def stamp(self) -> Iterator[object]:
        yield self.names
        for name, label in self.files:
            yield name, label, file_stamp(self.root / name)

    def about(self) -> dict[str, str]:
        return self._about

    def class_names(self) -> list[str]:
        return self.names

    def shapes(self) -> set[Shape]:
        found = (file_shape(self.root / name) for name, _ in self.files)
        return {shape for shape in found if shape}

    def count(self) -> int:
        return len(self.files)

    def items(self) -> Iterator[Item]:
        return (Item(as_text(name), label, self.root / name) for name, label in self.files)


def about_folder(root: Path, split: str | None) -> dict[str, str]:
    """A folder called train or val is a split of the set that holds it."""
    root = root.resolve()
    if split is None and fold(root.name) in ("train", "val", "test"):
        root, split = root.parent, root.name
    return {"name": as_text(root.name)} | ({"split": split} if split else {})


def _natural(name: str) -> tuple[bool, int, str]:
    return not name.isdecimal(), int(name) if name.isdecimal() else 0, as_text(name)


def _count_quickly(folders: Iterable[Path]) -> None:
    """Most sets that are past the limit show it here, before any name is sorted or kept."""
    total = 0
    for folder in folders:
        with os.scandir(folder) as found:
            total += sum(1 for _ in itertools.islice(found, MAX_FILES + 1))
        check_file_count(total)


def _table_in(folder: Path) -> Path | None:
    tables = [Path(entry) for entry in list_entries(folder) if entry.name.lower() in table.NAMES]
    if len(tables) > 1:
        raise InputError(f"{folder} has both {tables[0].name} and {tables[1].name}. Keep one.")
    return tables[0] if tables else None


def unwrapped(root: Path) -> Path:
    """An archive often unpacks to one folder around the real ones. That is no class."""
    folders = [entry for entry in list_entries(root) if entry.is_dir()]
    if len(folders) != 1 or _table_in(root) or SPLIT_NAME.fullmatch(fold(folders[0].name)):
        return root
    inner = Path(folders[0])
    if inner.is_symlink() and root.resolve().is_relative_to(inner.resolve()):
        return root
    holds_classes = _table_in(inner) or any(entry.is_dir() for entry in list_entries(inner))
    return unwrapped(inner) if holds_classes else root


def has_splits(root: Path) -> bool:
    """Folders named train and test are splits: taken as classes, they would train nonsense."""
    folders = [fold(entry.name) for entry in list_entries(root) if entry.is_dir()]
    splits = [match for name in folders if (match := SPLIT_NAME.fullmatch(name))]
    return any(match[1] for match in splits) and len(splits) >= min(2, len(folders))


def split_folder(root: Path, split: str | None) -> Path:
    folders = {fold(entry.name): Path(entry) for entry in list_entries(root) if entry.is_dir()}
    if not has_splits(root):
        if split is not None:
            raise InputError(f"The split {split!r} was asked for, but {root} has no splits.")
        return root
    if split is None:
        raise InputError(
            f"{root} holds splits ({listing(sorted(folders))}). Name one with --split."
        )
    if fold(split) not in folders:
        raise unknown("split", split, sorted(folders))
    return folders[fold(split)]
