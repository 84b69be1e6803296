"""The files of a folder that may be images, in the same order on every system."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from zoo.imaging.decoding import file_shape
from zoo.limits import check_file_count

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin", "@eadir"}
LITTER |= {"system volume information", "lost+found", "__pycache__"}
SIDECARS = (".txt", ".md", ".json", ".jsonl", ".csv", ".xml", ".xmp", ".aae", ".ini", ".db")


def as_text(name: str) -> str:
    """One spelling on every system: a Mac stores accents apart, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def list_entries(folder: Path) -> list[os.DirEntry[str]]:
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


def is_candidate(entry: os.DirEntry[str]) -> bool:
    """A regular file or a broken link, unless it is a note beside an image."""
    if not (entry.is_file() or (entry.is_symlink() and not os.path.exists(entry))):
        return False
    return not entry.name.lower().endswith(SIDECARS) or bool(file_shape(Path(entry)))


def walk(root: Path, folder: str = "", above: frozenset[Path] = frozenset()) -> Iterator[str]:
    here = (root / folder).resolve()
    if here in above | ({root.resolve()} if folder else set()):  # a link back up
        return
    for entry in sorted(list_entries(here), key=lambda entry: as_text(entry.name)):
        name = f"{folder}/{entry.name}" if folder else entry.name
        if entry.is_dir():
            yield from walk(root, name, above | {here})
        elif is_candidate(entry):
            yield name
