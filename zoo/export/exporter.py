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
from ai_edge_litert import schema_py_generated as schema

from zoo.conditions import Condition, Inputs
from zoo.conditions.base import count_of
from zoo.data.loader import as_list, load_data_for, parse_size
from zoo.data.pair_folder import NoPairs
from zoo.errors import InputError, listing, unknown
from zoo.export import gpu_delegate
from zoo.export.card import (
    CARD_FILE,
    PRECISIONS,
    RUNTIME_FILES,
    SIGNATURE,
    checksum,
    make_card,
    precisions_of,
    read_card,
)
from zoo.export.comparison import compare
from zoo.export.handover import check_ours, hand_over, written_earlier
from zoo.export.runners import RUNNERS, Runner
from zoo.export.vector import Vector
from zoo.export.writers import WRITERS, standalone_generator, write_keras
from zoo.files import PathLike, check_writable, copy_file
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
    if precision not in precisions_of(format):
        raise unknown(f"{format} precision", precision, precisions_of(format))
    if format == "keras" and order.size:
        raise InputError("A .keras file has all the sizes that its model has. Leave out the size.")
    out = Path(out).expanduser()
    is_alone = format == "keras" and out.suffix == ".keras"  # the file, with no card
    check_writable(out.parent if is_alone else out)
    earlier = read_card(out) if (out / CARD_FILE).exists() else {}
    if is_alone and os.path.lexists(out):  # it may be a checkpoint
        raise InputError(f"{out} exists already. Delete it, or choose another name.")
    check_ours(out / RUNTIME_FILES[format], earlier)
    if keras.config.backend() != "tensorflow" and format != "keras":
        return _export_on_tensorflow(model, out, order)
    condition, sides = _condition_for(model, order)
    card = make_card(model, condition, sides)
    if order.data and "samples" in card["condition"]:
        card["samples_from"] = [Path(spec).name for spec in as_list(order.data)]
    # The card goes on listing other formats of the same generator.
    same = all(earlier.get(key) == card[key] for key in ("weights_sha256", "condition"))
    card["files"] = dict(earlier["files"]) if same else {}

    with tempfile.TemporaryDirectory() as work:
        path = Path(work) / RUNTIME_FILES[format]
        run = _write(model, condition, card, order, path)
        checked = _with_noise(condition.test_inputs(_fitting(card, 1, 2, CHECKED_IMAGES)), model, 0)
        figures, vector = compare(model, run, checked, format, precision), Vector(model, condition)
        card["files"][format] = {
            "path": out.name if is_alone else path.name,
            "sha256": checksum(path),
            "precision": precision,
            "quantisation": PRECISIONS[precision],
            **figures,
            "test_tolerance": vector.tolerance(run),
            **({"signature": SIGNATURE} if format in ("tflite", "savedmodel") else {}),
            **(_about_tflite(path) if format == "tflite" else {"batch_size": "any"}),
        }
        card["test_vector"] = vector.card()
        listed = written_earlier(card)
        if stale := {k: v for k, v in written_earlier(earlier).items() if k not in listed}:
            card["left_over"] = stale
        if is_alone:
            copy_file(path, out)
        else:
            hand_over(path, card, out)
    if names := [name for name in stale if (out / name).exists()]:
        say(f"{out} still holds another model's {listing(names)}, which the card no longer lists.")
    if (samples := card["condition"].get("samples")) and not order.data:
        say(f"The export holds {len(samples)} inputs from the data. --data supplies others.")
    return card


def _write(
    model: Any, condition: Condition, card: dict[str, Any], order: Order, path: Path
) -> Runner:
    """Write the file, and open it in its own runtime."""
    options: dict[str, Any] = {} if order.precision == "float32" else {"precision": order.precision}
    if order.precision == "int8":
        inputs = condition.sample_inputs(_fitting(card, 2, 6, CALIBRATION_IMAGES))
        options["calibration"] = _with_noise(inputs, model, seed=1)
    try:
        with silenced():
            if order.format == "keras":
                write_keras(model, condition, path)
            else:
                WRITERS[order.format](standalone_generator(model, card["inputs"]), path, **options)
            return RUNNERS[order.format](path)
    except OSError:
        raise
    except Exception as error:  # the converters share no error type
        reason = str(error).strip()[:500]
        raise InputError(f"This model cannot be written as {order.format}: {reason}") from error


def _fitting(card: dict[str, Any], shares: int, least: int, most: int) -> int:
    """How many images fit into so many times `CHECKED_PIXELS`."""
    pixels = math.prod(card["outputs"]["image"]["shape"][1:3])
    return int(np.clip(shares * CHECKED_PIXELS // pixels, least, most))


def _about_tflite(path: Path) -> dict[str, Any]:
    if refused := gpu_delegate.refusals(content := path.read_bytes()):
        say(f"A phone will run these parts on its CPU, not its GPU: {listing(refused)}.")
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    names = {one.tensorIndex: one.name.decode() for one in model.signatureDefs[0].inputs}
    return {
        "batch_size": 1,
        "input_order": [names[index] for index in model.subgraphs[0].inputs],
        "gpu_delegate_refuses": refused,
    }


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
    if notes := result.stderr.strip():
        say(notes)
    return read_card(out)
