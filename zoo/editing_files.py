"""`zoo walk`, `zoo directions` and `zoo edit`: from the commands' words to files."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zoo import pictures
from zoo.conditions.base import file_names
from zoo.conditions.image import fitted_images
from zoo.editing import Editor
from zoo.errors import InputError
from zoo.generating import check_nothing_lost
from zoo.loading import load, load_quickest


def walk(model: str, words: Sequence[str], seeds: Sequence[int], frames: int, out: Path) -> None:
    """With one seed or none and no words, it goes through the model's examples."""
    _check_out(out, words)
    # A preset's TFLite file takes one size of picture, and whole classes and words.
    needs_keras = len(words) > 1 or any(map(os.path.isfile, words)) or not (words or seeds[1:])
    editor: Editor = load(model) if needs_keras else load_quickest(model)
    conditions = editor.condition.parse(words)
    if not conditions:
        examples = editor.condition.examples()
        can_mix = editor.condition.pictures(editor.condition.test_inputs(1)) is None
        conditions = examples[: pictures.GRID_COLUMNS if len(seeds) < 2 and can_mix else 1]
    seeds = seeds or ([0] if len(conditions) > 1 else [0, 1, 2, 3])
    images = editor.walk(conditions, seeds, frames)
    if _is_gif(out):
        pictures.save_gif(images, out)
    elif out.suffix.lower() == ".png":  # each row runs from a stop to the next
        legs = np.arange(0, len(images) - 1, frames)[:, None] + np.arange(frames + 1)
        _save(images[legs.ravel()], ["walk"] * legs.size, out, frames + 1)
    else:
        _save(images, ["walk"] * len(images), out)


def directions(model: str, words: Sequence[str], count: int | None, seed: int, out: Path) -> None:
    """In Keras, as `edit` is: int8 could swap two directions that are nearly as strong."""
    _check_out(out, words)
    editor: Editor = load(model)
    condition = editor.condition.parse(words) or editor.condition.examples()[:1]
    found = editor.directions(min(6, editor.noise_dim) if count is None else count)
    rows = editor.sweep(condition, found, seed, 25 if _is_gif(out) else 7)
    titles = [f"direction {i + 1}" for i in range(len(rows))]
    if _is_gif(out):
        pictures.save_gif(np.stack([pictures.sheet(x, 6) for x in rows.swapaxes(0, 1)]), out)
    elif out.suffix.lower() == ".png":
        pictures.save_png(pictures.titled_sheet(np.concatenate(rows), titles), out)
    else:
        _save(np.concatenate(rows), np.repeat(titles, rows.shape[1]).tolist(), out)


def edit(
    model: str,
    files: Sequence[Path],
    shown: Sequence[str],
    changes: Sequence[str],
    moves: Sequence[str],
    out: Path,
) -> None:
    """For each file: itself, what the model makes of it, and one picture for each edit."""
    _check_out(out, [*files, *shown, *changes])
    steps = list(map(_parse_move, moves))
    editor: Editor = load(model)
    kind = editor.condition
    condition = kind.parse(shown) if shown else kind.examples()
    if len(condition) != 1:
        raise InputError(f"Say what the images show with --is, once: {kind.card()['summary']}.")
    before = kind.encode(condition)
    targets = [(word, kind.parse([word])) for word in changes]
    if not changes and not moves:
        examples = kind.examples()[: pictures.GRID_COLUMNS]
        targets = [(f"example {i}", [one]) for i, one in enumerate(examples)]
    edits = [("projected", before, 0.0)]
    edits += [(title, kind.changed(before, to[:1] or [title]), 0.0) for title, to in targets]
    found = editor.directions(max(number for number, _ in steps)) if steps else np.zeros(0)
    edits += [(f"direction {n} by {by:g}", before, by * found[n - 1]) for n, by in steps]

    originals = fitted_images(files, kind.made_shape(before, editor.image_shape))
    batches, titles = [], []
    noises = editor.project(originals, condition)
    for file, image, noise in zip(files, originals, noises, strict=True):
        batches.append(image[None])
        for _, inputs, move in edits:
            batches += editor.generate_batches(inputs, noise=(noise + move)[None])
        titles += [f"{file.stem[:16]} {title}" for title in ("original", *(x[0] for x in edits))]
    if len({batch.shape for batch in batches}) > 1:
        raise InputError("The pictures of --is and --to must have one size.")
    if _is_gif(out):
        pictures.save_gif(np.vstack(batches), out)
    else:
        _save(np.vstack(batches), titles, out, len(edits) + 1)


def _parse_move(text: str) -> tuple[int, float]:
    number, _, amount = text.partition("=")
    try:
        if int(number) > 0 and math.isfinite(float(amount)):
            return int(number), float(amount)
    except ValueError:
        pass
    raise InputError(f"A direction is NUMBER=AMOUNT, such as 1=-2.5, not {text!r}.")


def _is_gif(out: Path) -> bool:
    return out.suffix.lower() == ".gif"


def _check_out(out: Path, words: Sequence[Any]) -> None:
    """Some of the words may be files."""
    pictures.check_images_path(out.with_suffix(".png") if _is_gif(out) else out)
    check_nothing_lost(out, [out], [Path(os.path.expanduser(word)) for word in words])


def _save(images: np.ndarray, titles: Sequence[str], out: Path, columns: int | None = None) -> None:
    names = file_names(titles)
    if not pictures.is_one_file(out):
        check_nothing_lost(out, [out / name for name in names], [])
    pictures.save_images([images], names, out, {}, columns)
