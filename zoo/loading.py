"""`zoo.load`: a model from a preset, a run folder, a `.keras` file, an export folder or the hub."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from zoo import presets, remote
from zoo.errors import InputError, listing, unknown
from zoo.export.card import CARD_FILE, RUNTIME_FILES, checked_file, listed_runtime, read_card
from zoo.files import PathLike
from zoo.record import Record


def load(model: PathLike, runtime: str | None = None) -> Any:
    """Open a model. No code that the file might hold is run.

    Args:
        model: a preset's name, a run folder (its best checkpoint), a `.keras` file, an export
            folder, or "hf://owner/name" for one of the last two on the Hugging Face hub.
        runtime: "keras" gives a `keras.Model`, and is the default except for an export folder.
            "tflite" runs a preset's or an export folder's file without importing TensorFlow;
            "onnx" and "savedmodel" run an export folder's. Those draw, but do not train.

    Example:
        images = zoo.load("projection-fashion", runtime="tflite").generate(["sneaker"])
    """
    if runtime not in (None, *RUNTIME_FILES):
        raise unknown("runtime", runtime, RUNTIME_FILES)
    kind, path = locate(model, runtime)
    if kind == "export" or (kind == "preset" and runtime not in (None, "keras")):
        from zoo.export.runners import ExportedModel

        return ExportedModel(path, runtime)
    if runtime not in (None, "keras"):
        raise InputError(
            f"{model} is a Keras model, with no {runtime} file. Use the runtime keras, or make "
            f"one with `zoo export --format {runtime}` and give that folder."
        )
    return presets.load_preset(path) if kind == "preset" else _load_keras(path)


def load_quickest(model: PathLike, runtime: str | None = None) -> Any:
    """A preset's TFLite file gives its pictures without the wait for TensorFlow."""
    return load(model, runtime or ("tflite" if model in presets.list_presets() else None))


def locate(model: PathLike, runtime: str | None = None) -> tuple[str, Path]:
    """Whether this is a "preset", an "export" or a "keras" file, and where. Presets come first."""
    if isinstance(model, str) and model in presets.list_presets():
        return "preset", presets.folder(model)
    path = (
        remote.fetch(str(model), runtime) if remote.is_remote(model) else Path(model).expanduser()
    )
    if (path / "run.json").is_file():
        from zoo.runs.folder import RunFolder

        return "keras", RunFolder(path).checkpoint()
    if (path / CARD_FILE).is_file():
        card = read_card(path)
        if "keras" in card["files"] and listed_runtime(card, runtime, path) == "keras":
            return "keras", checked_file(path, card, "keras")
        return "export", path
    if path.suffix == ".keras" and path.is_file():
        return "keras", path
    raise InputError(
        f"No model at {str(model)!r}. Give a run folder, a .keras file, an export folder, "
        f"hf://owner/name or one of the presets: {listing(presets.list_presets())}."
    )


def public_name(model: PathLike) -> str:
    """What a card may call it: no path."""
    return str(model) if remote.is_remote(model) else Path(model).resolve().name


def describe_model(model: PathLike) -> dict[str, Any]:
    """A Keras model's config, without loading a framework."""
    kind, path = locate(model, "keras")
    if kind == "export":
        raise InputError(
            f"{model} is an export, which holds only a generator. Give a preset, a run folder or "
            "a .keras file."
        )
    return presets.config(path) if kind == "preset" else _stored_config(path)


def _stored_config(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise zipfile.BadZipFile(f"the checksum of {member} is wrong")
            config = dict(json.loads(archive.read("config.json"))["config"])
    except (
        OSError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        TypeError,
    ) as error:
        raise InputError(f"{path} is cut off, damaged or no Keras file ({error}).") from error
    if not {"format_version", "record"} <= config.keys():
        raise InputError(f"{path} is a Keras model, but not one of the zoo's entries.")
    return config


def stored_record(path: Path) -> Record:
    return Record(**_stored_config(path)["record"])


def restore(model: Any, path: Path) -> None:
    """Put a checkpoint's whole state into a compiled model of the same shape."""
    record = stored_record(path)
    try:
        model.load_weights(path)
    except ValueError as error:
        raise InputError(f"{path} was saved with other networks or optimizers.") from error
    model.record = record


def _load_keras(path: Path) -> Any:
    _stored_config(path)
    from zoo.framework import keras

    try:
        return keras.models.load_model(path, safe_mode=True)
    except (ValueError, TypeError, KeyError, OSError) as error:
        cause: BaseException = error
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        if "safe_mode" in str(cause) or "unsafe" in str(cause):
            reason = "it holds code, such as a Lambda layer, and loading never runs that."
        else:
            reason = str(cause).partition(" Full object config")[0][:500]
        raise InputError(f"Cannot load {path}: {reason}") from error
