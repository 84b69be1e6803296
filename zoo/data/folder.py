"""Image files, labelled by the folder that they are in or by a metadata table."""

import functools
import itertools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from zoo.conditions.classes import fold
from zoo.data import images, table
from zoo.data.source import Item, Shape, Source, file_stamp
from zoo.errors import InputError, listing, unknown
from zoo.limits import MAX_FILES, check_class_count, check_file_count

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir"}
LITTER |= {"system volume information", "lost+found", "__pycache__"}
SIDECARS = (".txt", ".md", ".json", ".jsonl", ".csv", ".xml", ".xmp", ".aae", ".ini", ".db")
SPLIT_NAME = re.compile(r"(?:.*[ _-])?(?:(train)|test|val|valid|validation)(?:ing)?(?:[ _-]?set)?")


class FolderSource(Source):
    is_curated = False

    def __init__(self, root: Path, split: str | None) -> None:
        self.root, self.identity = root, f"{root.resolve()} {split}"
        self._about = {"name": _text(root.resolve().name)} | ({"split": split} if split else {})
        self.files: list[tuple[str, int]] = []  # paths below the root, with their labels
        self.root = _unwrapped(root)
        if not _table_in(self.root):
            self.root, split = _unwrapped(_split_folder(self.root, split)), None
        if path := _table_in(self.root):
            self._read_table(path, split)
        else:
            self._read_class_folders()

    def _read_class_folders(self) -> None:
        entries = _entries(self.root)
        folders = sorted((e.name for e in entries if e.is_dir()), key=_natural)
        if not folders:
            raise InputError(
                f"{self.root} has no class folders and no metadata.csv or metadata.jsonl. Put "
                "each class's images in a folder of their own, or list them in such a table."
            )
        check_class_count(len(folders))
        _count_quickly(self.root / folder for folder in folders)
        self.names = [_text(folder) for folder in folders]
        for label, folder in enumerate(folders):
            for name in _walk(self.root, folder):
                self.files.append((name, label))
                check_file_count(len(self.files))
        loose = [e.name for e in entries if _is_candidate(e) and images.file_shape(Path(e))]
        self._note("images outside any class folder", sorted(loose))

    def _read_table(self, path: Path, split: str | None) -> None:
        rows = table.read_table(path, split)
        incomplete = [f"line {row.line}" for row in rows if not (row.file_name and row.label)]
        self._note(f"rows of {path.name} without a file_name or a label", incomplete)
        rows = [row for row in rows if row.file_name and row.label]
        self.names, labels = table.classes_of(path, rows)
        check_class_count(len(self.names))
        found: dict[str, int] = {}
        for row, label in zip(rows, labels, strict=True):
            name = self._locate(row.file_name)
            if name is None:
                raise InputError(
                    f"{path}, line {row.line}: {row.file_name} is outside the table's folder. "
                    "A file_name is a path below it."
                )
            if found.setdefault(name, label) != label:
                raise InputError(f"{path}, line {row.line}: {name} has another label further up.")
        self.files = list(found.items())

    def _locate(self, file_name: str) -> str | None:
        """The file's own spelling: a table from Windows or a Mac may differ in case or accents."""
        root = Path(os.path.abspath(self.root))
        path = Path(os.path.normpath(root / file_name.replace("\\", "/")))
        if not path.is_relative_to(root):
            return None
        name = path.relative_to(root).as_posix()
        if os.path.isfile(self.root / name):
            return name
        matches = self._spellings.get(fold(name), [])
        return matches[0] if len(matches) == 1 else name

    @functools.cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in _walk(self.root, ""):
            spellings.setdefault(fold(name), []).append(name)
        return spellings

    def _note(self, what: str, names: list[str]) -> None:
        if names:
            self.notes += (f"Left out {what} ({len(names):,}): {listing(names)}.",)

    def stamp(self) -> Iterator[object]:
        yield self.names
        for name, label in self.files:
            yield name, label, file_stamp(self.root / name)

    def about(self) -> dict[str, str]:
        return self._about

    def class_names(self) -> list[str]:
        return self.names

    def shapes(self) -> set[Shape]:
        found = (images.file_shape(self.root / name) for name, _ in self.files)
        return {shape for shape in found if shape}

    def count(self) -> int:
        return len(self.files)

    def items(self) -> Iterator[Item]:
        return (Item(_text(name), label, self.root / name) for name, label in self.files)


def _text(name: str) -> str:
    """One spelling on every system: a Mac stores accents apart, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _natural(name: str) -> tuple[bool, int, str]:
    return not name.isdecimal(), int(name) if name.isdecimal() else 0, _text(name)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without hidden files, system litter, and run folders with their grids."""
    entries = []
    with os.scandir(folder) as found:
        for entry in found:
            if entry.name.startswith(".") or entry.name.lower() in LITTER:
                continue
            if not (entry.is_dir() and os.path.exists(os.path.join(entry, "run.json"))):
                entries.append(entry)
                check_file_count(len(entries))
    return entries


def _count_quickly(folders: Iterable[Path]) -> None:
    """Most sets that are past the limit show it here, before any name is sorted or kept."""
    total = 0
    for folder in folders:
        with os.scandir(folder) as found:
            total += sum(1 for _ in itertools.islice(found, MAX_FILES + 1))
        check_file_count(total)


def _is_candidate(entry: os.DirEntry[str]) -> bool:
    """A regular file or a broken link, unless it is a note beside an image."""
    if not (entry.is_file() or (entry.is_symlink() and not os.path.exists(entry))):
        return False
    return not entry.name.lower().endswith(SIDECARS) or bool(images.file_shape(Path(entry)))


def _walk(root: Path, folder: str, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    here = (root / folder).resolve()
    if here in above | ({root.resolve()} if folder else set()):  # a link back up
        return
    for entry in sorted(_entries(here), key=lambda entry: _text(entry.name)):
        name = f"{folder}/{entry.name}" if folder else entry.name
        if entry.is_dir():
            yield from _walk(root, name, above | {here})
        elif _is_candidate(entry):
            yield name


def _table_in(folder: Path) -> Path | None:
    tables = [Path(entry) for entry in _entries(folder) if entry.name.lower() in table.NAMES]
    if len(tables) > 1:
        raise InputError(f"{folder} has both {tables[0].name} and {tables[1].name}. Keep one.")
    return tables[0] if tables else None


def _unwrapped(root: Path) -> Path:
    """An archive often unpacks to one folder around the real ones. That is no class."""
    folders = [entry for entry in _entries(root) if entry.is_dir()]
    if len(folders) != 1 or _table_in(root) or SPLIT_NAME.fullmatch(fold(folders[0].name)):
        return root
    inner = Path(folders[0])
    if inner.is_symlink() and root.resolve().is_relative_to(inner.resolve()):
        return root
    holds_classes = _table_in(inner) or any(entry.is_dir() for entry in _entries(inner))
    return _unwrapped(inner) if holds_classes else root


def _split_folder(root: Path, split: str | None) -> Path:
    """Folders named train and test are splits: taken as classes, they would train nonsense."""
    folders = {fold(entry.name): Path(entry) for entry in _entries(root) if entry.is_dir()}
    splits = [match for name in folders if (match := SPLIT_NAME.fullmatch(name))]
    if not (any(match[1] for match in splits) and len(splits) >= min(2, len(folders))):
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
