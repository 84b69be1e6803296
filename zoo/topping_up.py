"""Generated images as a data set: a folder for each class, and a table with the exact names."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from zoo.conditions import ClassCondition, Inputs
from zoo.conditions.base import numbered
from zoo.conditions.classes import fold
from zoo.errors import InputError
from zoo.files import scratch_folder
from zoo.limits import MAX_FILES
from zoo.pictures import save_marked
from zoo.sampling import Sampler

RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|metadata)(\..*)?")  # by Windows, or our table


def top_up(
    model: Sampler, out: Path, count: int, classes: Any, seed: int, truncation: float | None = None
) -> Path:
    """The folder appears whole or not at all. Its pictures are those of `zoo generate`."""
    condition = model.condition
    if not isinstance(condition, ClassCondition):
        raise InputError("Topping up needs a model that takes a class. Use generate for this one.")
    wanted = condition.encode(condition.names if classes is None else classes)["label"]
    labels = list(dict.fromkeys(wanted.tolist()))
    if not (isinstance(count, Integral) and 0 < count * len(labels) <= MAX_FILES):
        raise InputError(
            f"A data set has from 1 to {MAX_FILES:,} images, not {count!r} for each of "
            f"{len(labels):,} classes."
        )
    if os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(
            f"{out} is not empty. Generated images get a new folder, so that they never mix with "
            "real ones."
        )
    folders = folder_names(condition.names)
    parts: Iterator[Inputs] = ({"label": np.broadcast_to(np.int32(x), count)} for x in labels)
    images = (one for batch in model.generate_stream(parts, seed, truncation) for one in batch)
    target = out.resolve()
    with scratch_folder(target if target.exists() else target.parent) as scratch:
        (draft := scratch / "set").mkdir()
        with (draft / "metadata.jsonl").open("w", encoding="utf-8") as table:
            for i, pixels in enumerate(tqdm(images, total=count * len(labels), delay=2)):
                label = labels[i // count]
                name = f"{folders[label]}/generated-{seed}-{numbered(i % count, count)}.png"
                save_marked(pixels, draft / name)
                row = {"file_name": name, "label": label, "class_name": condition.names[label]}
                table.write(json.dumps(row) + "\n")
        if target.exists():  # it may be the working folder or a mount point, so it stays
            for part in sorted(draft.iterdir(), key=Path.is_file):
                part.rename(target / part.name)
        else:
            draft.rename(target)
    return out


def folder_names(names: Sequence[str]) -> list[str]:
    """A class's own name, as far as every file system takes it and tells it from the others."""
    found: dict[str, str] = {}
    for name in names:
        safe = re.sub(r"[^\w .,()&+'-]|^[. ]|[. ]$", "_", name[:60].strip()) or "_"
        safe = f"_{safe}" if RESERVED.fullmatch(fold(safe)) else safe
        while fold(safe) in found:
            safe = f"{safe}_{len(found)}"
        found[fold(safe)] = safe
    return list(found.values())
