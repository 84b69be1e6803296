"""Moves a finished export into its folder, so that a failure leaves the earlier one whole."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import Any

from zoo.errors import InputError
from zoo.export.card import CARD_FILE, RUNTIME_FILES, checksum
from zoo.files import check_writable, copy_file, replacing, scratch_folder, write_json


def written_earlier(card: dict[str, Any]) -> dict[str, str]:
    """The names in a folder that exports wrote, with their checksums, by its card."""
    files = card.get("files", {})
    listed = {name: files[key].get("sha256") for key, name in RUNTIME_FILES.items() if key in files}
    return dict(card.get("left_over", {})) | listed


def check_ours(target: Path, card: dict[str, Any]) -> None:
    """A file that someone has changed, or put in an export's place, is theirs."""
    with contextlib.suppress(FileNotFoundError):
        if written_earlier(card).get(target.name) == checksum(target):
            return
    if os.path.lexists(target):
        raise InputError(
            f"That would overwrite {target}, which is not a file that a {CARD_FILE} beside it "
            "lists as an export. Move it away, or choose another folder."
        )


def hand_over(path: Path, card: dict[str, Any], out: Path) -> None:
    """Copy beside the target, then rename file by file: nothing else in the folder is touched."""
    parts = [part for part in path.rglob("*") if part.is_file()] if path.is_dir() else [path]
    names = [part.relative_to(path.parent) for part in parts]
    with scratch_folder(out) as scratch:
        new, old = scratch / "new", scratch / "old"
        for part, name in zip(parts, names, strict=True):
            copy_file(part, new / name)
        write_json(new / CARD_FILE, card)
        names.append(Path(CARD_FILE))
        for name in names:
            if (out / name).is_dir():
                raise InputError(f"Cannot write the file {out / name}: it is a folder.")
            check_writable((out / name).parent)
            if (out / name).exists():
                with replacing(old / name) as draft:
                    shutil.copy2(out / name, draft)
        try:
            for name in names:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (new / name).replace(out / name)
        except BaseException:
            _take_back([name for name in names if not (new / name).exists()], old, out)
            raise


def _take_back(moved: list[Path], old: Path, out: Path) -> None:
    for name in moved:
        if (old / name).exists():
            (old / name).replace(out / name)
        else:
            (out / name).unlink()
    for folder in sorted({up for name in moved for up in name.parents[:-1]}, reverse=True):
        with contextlib.suppress(OSError):  # it is not empty
            (out / folder).rmdir()
