"""`card.json`: what an app needs to drive an exported generator, and where that came from."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import zoo
from zoo.errors import InputError, check_format_version
from zoo.files import read_json
from zoo.registry import entry_name

FORMAT_VERSION = 1
CARD_FILE = "card.json"
RUNTIME_FILES = {"tflite": "model.tflite", "onnx": "model.onnx", "savedmodel": "saved_model"}
RUNTIMES = ("keras", *RUNTIME_FILES)
PRECISIONS = ("float32", "float16", "int8")
SAVED_MODEL_PARTS = ("saved_model.pb", "variables/variables.data-00000-of-00001")


def make_card(model: Any, condition: Any, sides: tuple[int, int]) -> dict[str, Any]:
    """The card without its `files`, for an export with this condition and size."""
    weights = hashlib.sha256()
    for array in model.ema_generator.get_weights():
        weights.update(array.tobytes())
    training = dataclasses.asdict(model.record)
    noise = {"shape": [1, model.noise_dim], "dtype": "float32", "distribution": "standard normal"}
    image = {"shape": [1, *sides, model.image_shape[2]], "dtype": "float32", "range": [-1, 1]}
    return {
        "format_version": FORMAT_VERSION,
        "made_by": f"cgan-zoo {zoo.__version__}",
        "entry": entry_name(type(model)),
        "condition": condition.card(),
        "inputs": {"noise": noise, **condition.card_inputs()},
        "outputs": {"image": image | {"to_uint8": "round((image + 1) * 127.5)"}},
        "weights_sha256": weights.hexdigest(),
        "data": training.pop("data"),
        "scores": training.pop("scores"),
        "training": training,
    }


def read_card(folder: Path) -> dict[str, Any]:
    path = folder / CARD_FILE
    card = read_json(path)
    if not str(card.get("made_by")).startswith("cgan-zoo"):
        raise InputError(f"{path} is not one of the zoo's cards. Choose another folder.")
    check_format_version(path, card.get("format_version"), FORMAT_VERSION)
    return card


def checksum(path: Path) -> str:
    """Of a model file, or of a SavedModel's graph and weights."""
    parts = [path / part for part in SAVED_MODEL_PARTS] if path.is_dir() else [path]
    return hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()
