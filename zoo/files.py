"""Writing files so that a crash or a full disk leaves the earlier version whole."""

import contextlib
import errno
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zoo.errors import InputError

PathLike = str | os.PathLike[str]
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SCRATCH_PREFIX = ".zoo-partial-"


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder inside `parent`, so that moving a file out of it is atomic."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
    except OSError as error:
        if error.errno in DISK_FULL:
            raise
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"Cannot write to the folder {parent}: {reason}. Choose a writable folder."
        ) from error
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to, before the work and without making it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    with scratch_folder(nearest):
        pass


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it takes the place of `path` once it is complete and on disk."""
    if path.is_dir():
        raise InputError(f"Cannot write the file {path}: it is a folder. Choose another name.")
    with scratch_folder(path.parent) as scratch:
        draft = scratch / path.name
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        for _ in range(50 if os.name == "nt" else 0):  # there, a reader blocks the move
            with contextlib.suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(0.1)
        draft.replace(path)


def copy_file(source: Path, path: Path) -> None:
    with replacing(path) as draft:
        shutil.copyfile(source, draft)


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        draft.write_text(text, encoding="utf-8", newline="\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {path}: it is missing or damaged ({error}).") from error


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, or under `ZOO_CACHE` if that is set."""
    import platformdirs

    return Path(os.environ.get("ZOO_CACHE") or platformdirs.user_cache_dir("cgan-zoo")) / name
