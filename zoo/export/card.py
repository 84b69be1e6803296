"""`card.json`: what an app needs to drive an exported generator, and where that came from."""

import contextlib
import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import zoo
from zoo.errors import InputError, check_format_version, listing
from zoo.files import read_json
from zoo.registry import entry_name

FORMAT_VERSION = 1
CARD_FILE = "card.json"
RUNTIME_FILES = {
    "tflite": "model.tflite",
    "onnx": "model.onnx",
    "savedmodel": "saved_model",
    "keras": "model.keras",
}
SIGNATURE = "serving_default"
SAVED_MODEL_FILES = (
    "saved_model.pb",
    "variables/variables.data-00000-of-00001",
    "variables/variables.index",
)
PRECISIONS = {
    "float32": "none",
    "float16": "weights are stored as float16; inputs and output keep their types",
    "int8": "large layers compute in 8 bits; inputs and output keep their types, with no scale",
}
NOISE = {
    "dtype": "float32",
    "distribution": "standard normal",
    "how": "For each number, sqrt(-2 ln u) * cos(2 pi v), with u and v uniform in (0, 1].",
    "from_seed": "numpy.random.RandomState(seed).randn(images, size), a row for each image",
}
OUTPUT = {
    "dtype": "float32",
    "axes": ["batch", "height", "width", "channel"],
    "range": [-1, 1],
    "to_uint8": "round((image + 1) * 127.5)",
}


def precisions_of(format: str) -> list[str]:
    return list(PRECISIONS) if format in ("tflite", "onnx") else ["float32"]


def make_card(model: Any, condition: Any, sides: tuple[int, int]) -> dict[str, Any]:
    """All but `files` and `test_vector`, for an export with this condition and size."""
    weights = hashlib.sha256()
    for array in model.ema_generator.get_weights():
        weights.update(array.tobytes())
    training = dataclasses.asdict(model.record)
    channels = model.image_shape[2]
    image = {"shape": [1, *sides, channels], "channels": "RGB" if channels == 3 else "grey"}
    return {
        "format_version": FORMAT_VERSION,
        "made_by": f"cgan-zoo {zoo.__version__}",
        "entry": entry_name(type(model)),
        "condition": condition.card(),
        "inputs": {"noise": {"shape": [1, model.noise_dim], **NOISE}, **condition.card_inputs()},
        "outputs": {"image": image | OUTPUT},
        "weights_sha256": weights.hexdigest(),
        "data": training.pop("data"),
        "scores": training.pop("scores"),
        **({"notes": notes} if (notes := training.pop("notes")) else {}),
        "training": training,
    }


def read_card(folder: Path) -> dict[str, Any]:
    path = folder / CARD_FILE
    card = read_json(path)
    if not str(card.get("made_by")).startswith("cgan-zoo"):
        raise InputError(f"{path} is not one of the zoo's cards. Choose another folder.")
    check_format_version(path, card.get("format_version"), FORMAT_VERSION)
    files = card.get("files")
    if not isinstance(files, dict) or not all(isinstance(one, dict) for one in files.values()):
        raise InputError(f"{path} is damaged: it does not list its files.")
    return card


def listed_runtime(card: dict[str, Any], wanted: str | None, where: object) -> str:
    """The one asked for, or else the first that the card has a file for."""
    present = [name for name in RUNTIME_FILES if name in card["files"]]
    if not (found := [name for name in present if wanted in (None, name)]):
        raise InputError(
            f"{where} has no file for the runtime {wanted or 'tflite'}. It has: "
            f"{listing(present) or 'none'}."
        )
    return found[0]


def checked_file(folder: Path, card: dict[str, Any], runtime: str) -> Path:
    path = folder / RUNTIME_FILES[runtime]
    with contextlib.suppress(FileNotFoundError):
        if checksum(path) == card["files"][runtime].get("sha256"):
            return path
    raise InputError(f"{path} is missing, cut off or not the file that its card describes.")


def checksum(path: Path) -> str:
    """Of a model file, or of a SavedModel's graph and weights."""
    parts = [path / part for part in SAVED_MODEL_FILES] if path.is_dir() else [path]
    return hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()
