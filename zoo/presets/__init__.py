"""The pretrained models. Each is a folder here, and holds only data:

settings.json   the entry, data, steps and settings that its recipe trains with; the precision of
                its TFLite file; `notes` for its card; and `config` that no weight depends on, such
                as a legend's colours
config.json     the constructor's config, and the record of that training
weights.npz     the averaged generator and the networks that trained beside it, as float16
model.tflite    the export of those weights, with card.json
"""

from pathlib import Path
from typing import Any

from zoo.errors import InputError, unknown
from zoo.files import read_json, replacing, write_json
from zoo.registry import entry_class

HOME = Path(__file__).parent


def list_presets() -> list[str]:
    """The names that `zoo.load` takes. This imports no framework.

    Example:
        models = [zoo.load(name, runtime="tflite") for name in zoo.list_presets()]
    """
    return sorted(path.parent.name for path in HOME.glob("*/settings.json"))


def folder(name: str) -> Path:
    if name not in list_presets():
        raise unknown("preset", name, list_presets())
    return HOME / name


def settings(name: str) -> dict[str, Any]:
    return read_json(folder(name) / "settings.json")


def data_for(recipe: dict[str, Any], data: Any, split: str | None) -> tuple[Any, str | None]:
    """The data and split to train on, given a preset's settings (or none) and the user's wishes."""
    about = recipe.get("data", {})
    if not data and "published" in about:
        raise InputError(f"Give the data with --data. The preset's is {about['published']}")
    given = data if isinstance(data, list | tuple) else [data]
    is_own_set = not data or [Path(str(spec)).name for spec in given] == [about.get("name")]
    return data or about.get("name", []), split or (about.get("split") if is_own_set else None)


def config(path: Path) -> dict[str, Any]:
    return read_json(path / "config.json")


def _stored_variables(model: Any) -> dict[str, Any]:
    """By layer, so that the file does not depend on the order in which Keras lists them."""
    networks = {"generator": model.ema_generator, **model.partners()}
    return {
        f"{role}/{layer.name}/{index}": variable
        for role, network in networks.items()
        for layer in network.layers
        for index, variable in enumerate(layer.weights)
    }


def load_preset(path: Path) -> Any:
    import numpy as np

    model = entry_class(read_json(path / "settings.json")["entry"]).from_config(config(path))
    with np.load(path / "weights.npz", allow_pickle=False) as arrays:
        for key, variable in _stored_variables(model).items():
            variable.assign(arrays[key].astype(np.float32))
    model.generator.set_weights(model.ema_generator.get_weights())
    return model


def save_preset(model: Any, path: Path) -> None:
    import numpy as np

    with np.errstate(over="raise"):
        arrays = {key: v.numpy().astype(np.float16) for key, v in _stored_variables(model).items()}
    with replacing(path / "weights.npz") as draft:
        np.savez_compressed(draft, **arrays)
    write_json(path / "config.json", model.get_config())
