"""Writes an export aside, checks it against Keras, and only then moves it into its folder."""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo.conditions import Condition, Inputs
from zoo.conditions.base import count_of
from zoo.data.loader import as_list, load_data_for, parse_size
from zoo.data.pair_folder import NoPairs
from zoo.errors import InputError, listing, unknown
from zoo.export import gpu_delegate
from zoo.export.card import CARD_FILE, PRECISIONS, RUNTIME_FILES, checksum, make_card, read_card
from zoo.export.comparison import compare
from zoo.export.runners import RUNNERS
from zoo.export.writers import WRITERS, standalone_generator
from zoo.files import PathLike, check_writable, scratch_folder, write_json
from zoo.framework import keras
from zoo.limits import check_source_size
from zoo.sampling import noise_source
from zoo.terminal import say, silenced

CHECKED_IMAGES, CALIBRATION_IMAGES = 32, 256
CHECKED_PIXELS = 2**21  # large images are fewer


class Order(NamedTuple):
    """The arguments of a model's `export`."""

    format: str
    precision: str
    size: int | str | None
    data: Any
    split: str | None
    settings: Mapping[str, Any] | None


def export(model: Any, out: PathLike, order: Order) -> dict[str, Any]:
    format, precision = order.format, order.precision
    if format not in RUNTIME_FILES:
        raise unknown("format", format, RUNTIME_FILES)
    if precision not in (precisions := PRECISIONS if format == "tflite" else PRECISIONS[:1]):
        raise unknown(f"{format} precision", precision, precisions)
    out = Path(out).expanduser()
    check_writable(out)
    if keras.config.backend() != "tensorflow":
        return _export_on_tensorflow(model, out, order)
    condition, sides = _condition_for(model, order)
    card = make_card(model, condition, sides)
    if order.data and "samples" in card["condition"]:
        card["samples_from"] = [Path(spec).name for spec in as_list(order.data)]
    count = int(np.clip(CHECKED_PIXELS // math.prod(sides), 2, CHECKED_IMAGES))
    checked = _with_noise(condition.test_inputs(count), model, seed=0)
    options: dict[str, Any] = {} if precision == "float32" else {"precision": precision}
    if precision == "int8":
        count = int(np.clip(2 * CHECKED_PIXELS // math.prod(sides), 6, CALIBRATION_IMAGES))
        options["calibration"] = _with_noise(condition.sample_inputs(count), model, seed=1)
    earlier = read_card(out) if (out / CARD_FILE).exists() else {}
    # The card goes on listing other formats of the same generator.
    same = all(earlier.get(key) == card[key] for key in ("weights_sha256", "condition"))
    files = earlier["files"] if same else {}

    with tempfile.TemporaryDirectory() as work:
        path = Path(work) / RUNTIME_FILES[format]
        try:
            with silenced():
                WRITERS[format](standalone_generator(model, card["inputs"]), path, **options)
                run = RUNNERS[format](path)
        except OSError:
            raise
        except Exception as error:  # the converters share no error type
            reason = str(error).strip()[:500]
            raise InputError(f"This generator cannot be written as {format}: {reason}") from error
        entry: dict[str, Any] = {
            "path": path.name,
            "sha256": checksum(path),
            "precision": precision,
        }
        entry["batch_size"] = 1 if format == "tflite" else "any"
        entry |= compare(model, run, checked, format, precision)
        if format == "tflite":
            entry["gpu_delegate_refuses"] = refused = gpu_delegate.refusals(path.read_bytes())
            if refused:
                say(f"A phone will run these parts on its CPU, not its GPU: {listing(refused)}.")
        card["files"] = {**files, format: entry}
        _hand_over(path, card, out)
    stale = earlier.get("files", {}).keys() - card["files"].keys()
    if names := [RUNTIME_FILES[name] for name in sorted(stale & RUNTIME_FILES.keys())]:
        say(f"{out} still holds another model's {listing(names)}, which the card no longer lists.")
    if (samples := card["condition"].get("samples")) and not order.data:
        say(f"{CARD_FILE} holds {len(samples)} inputs from the data. --data supplies others.")
    return card


def _condition_for(model: Any, order: Order) -> tuple[Condition, tuple[int, int]]:
    """The model's, with the samples and at the size that were asked for."""
    condition, own_sides = model.condition, model.image_shape[:2]
    sides = parse_size(order.size) or own_sides
    check_source_size("That size", *sides)

    def sized(other: Any) -> Any:
        return other if sides == own_sides else other.resized(sides)

    condition = sized(condition)
    if order.data:
        try:
            data = load_data_for(model, order.data, order.split, order.settings, condition)
            condition = condition.with_samples_of(sized(data.condition))
        except NoPairs:  # inputs alone will do
            condition = condition.with_samples_at([str(spec) for spec in as_list(order.data)])
    return condition, sides


def _with_noise(inputs: Inputs, model: Any, seed: int) -> Inputs:
    noise = noise_source(seed).randn(count_of(inputs), model.noise_dim)
    return inputs | {"noise": noise.astype(np.float32)}


def _hand_over(path: Path, card: dict[str, Any], out: Path) -> None:
    """Copy beside the target, then rename file by file: nothing else in the folder is touched."""
    parts = [part for part in path.rglob("*") if part.is_file()] if path.is_dir() else [path]
    names = [part.relative_to(path.parent) for part in parts]
    with scratch_folder(out) as scratch:
        for part, name in zip(parts, names, strict=True):
            if (out / name).is_dir():
                raise InputError(f"Cannot write the file {out / name}: it is a folder.")
            check_writable((out / name).parent)
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(part.read_bytes())
        write_json(scratch / CARD_FILE, card)
        for name in (*names, Path(CARD_FILE)):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(out / name)


def _export_on_tensorflow(model: Any, out: Path, order: Order) -> dict[str, Any]:
    """The converters need TensorFlow's graph, and a process has only one backend."""
    with tempfile.TemporaryDirectory() as work:
        model.save(saved := Path(work) / "model.keras")
        command = [sys.executable, "-m", "zoo", "export", saved, "--out", out]
        command += [
            f"--{k}={v}" for k, v in order._asdict().items() if v and k not in ("data", "settings")
        ]
        command += [f"--data={spec}" for spec in (as_list(order.data) if order.data else [])]
        command += [f"--set={key}={value}" for key, value in (order.settings or {}).items()]
        environment = os.environ | {"KERAS_BACKEND": "tensorflow"}
        result = subprocess.run(
            list(map(str, command)), env=environment, capture_output=True, text=True
        )
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise InputError(f"Exporting on TensorFlow failed: {reason}")
    return read_card(out)
