"""Writes an export aside, checks it against Keras, and only then moves it into its folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import InputError, listing, unknown
from zoo.export import gpu_delegate
from zoo.export.card import CARD_FILE, RUNTIME_FILES, checksum, make_card, read_card
from zoo.export.runners import RUNNERS
from zoo.export.writers import WRITERS, standalone_generator
from zoo.files import PathLike, check_writable, scratch_folder, write_json
from zoo.framework import keras
from zoo.sampling import noise_source
from zoo.terminal import say, silenced

TOLERANCE = 0.5  # grey levels, so that pictures differ by one at most after rounding
CHECKED_IMAGES = 32


def export(model: Any, out: PathLike, format: str) -> dict[str, Any]:
    if format not in RUNTIME_FILES:
        raise unknown("format", format, RUNTIME_FILES)
    out = Path(out).expanduser()
    check_writable(out)
    if keras.config.backend() != "tensorflow":
        return _export_on_tensorflow(model, out, format)
    card = make_card(model)
    earlier = read_card(out) if (out / CARD_FILE).exists() else {}
    # The card goes on listing other formats of the same generator.
    same = all(earlier.get(key) == card[key] for key in ("weights_sha256", "condition"))
    files = earlier["files"] if same else {}

    with tempfile.TemporaryDirectory() as work:
        path = Path(work) / RUNTIME_FILES[format]
        try:
            with silenced():
                WRITERS[format](standalone_generator(model, card["inputs"]), path)
                run = RUNNERS[format](path)
        except OSError:
            raise
        except Exception as error:  # the converters share no error type
            reason = str(error).strip()[:500]
            raise InputError(f"This generator cannot be written as {format}: {reason}") from error
        entry = {"path": path.name, "sha256": checksum(path), "precision": "float32"}
        checked = {"batch_size": 1 if format == "tflite" else "any", **_compare(model, run, format)}
        if format == "tflite":
            checked["gpu_delegate_refuses"] = refused = gpu_delegate.refusals(path.read_bytes())
            if refused:
                say(f"A phone will run these parts on its CPU, not its GPU: {listing(refused)}.")
        card["files"] = {**files, format: entry | checked}
        _hand_over(path, card, out)
    stale = earlier.get("files", {}).keys() - card["files"].keys()
    if names := [RUNTIME_FILES[name] for name in sorted(stale & RUNTIME_FILES.keys())]:
        say(f"{out} still holds another model's {listing(names)}, which the card no longer lists.")
    return card


def _compare(model: Any, run: Any, format: str) -> dict[str, Any]:
    examples = model.condition.examples()
    chosen = np.linspace(0, len(examples), CHECKED_IMAGES, endpoint=False).astype(int)
    inputs = model.condition.encode([examples[i] for i in chosen])
    inputs["noise"] = noise_source(0).randn(CHECKED_IMAGES, model.noise_dim).astype(np.float32)
    error = float(np.abs(run(inputs) - model.run_generator(inputs)).max()) * 127.5
    if not error <= TOLERANCE:
        raise InputError(
            f"The {format} file differs from Keras by {error:.1f} grey levels, so it was not "
            "written. The generator must have finite weights, and draw no random numbers itself."
        )
    return {"largest_error_in_grey_levels": round(error, 5)}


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


def _export_on_tensorflow(model: Any, out: Path, format: str) -> dict[str, Any]:
    """The converters need TensorFlow's graph, and a process has only one backend."""
    with tempfile.TemporaryDirectory() as work:
        model.save(saved := Path(work) / "model.keras")
        command = [sys.executable, "-m", "zoo", "export", saved, "--format", format, "--out", out]
        environment = os.environ | {"KERAS_BACKEND": "tensorflow"}
        result = subprocess.run(
            list(map(str, command)), env=environment, capture_output=True, text=True
        )
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise InputError(f"Exporting on TensorFlow failed: {reason}")
    return read_card(out)
