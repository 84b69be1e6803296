"""`zoo.train`. Input is checked before anything is written to the run folder."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo import presets, registry
from zoo.data import Size, Sources, load_data
from zoo.data.loader import as_list, format_size
from zoo.errors import InputError
from zoo.files import PathLike
from zoo.limits import check_seed
from zoo.loading import describe_model
from zoo.runs import request
from zoo.runs.folder import RunFolder
from zoo.runs.request import DEFAULT_MINUTES, Budget
from zoo.settings import still_open

if TYPE_CHECKING:
    from zoo.training.model import ZooModel


def train(
    entry: "str | ZooModel",  # noqa: UP037 (quoted, or `inspect.signature` raises NameError)
    data: Sources | None = None,
    out: PathLike = "run",
    *,
    minutes: float | None = None,
    steps: int | None = None,
    from_model: PathLike | None = None,
    size: Size = None,
    seed: int | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    split: str | None = None,
    tensorboard: bool = False,
) -> "ZooModel":  # noqa: UP037
    """Train into a run folder, and return the best model. The same call again goes on from there.

    Args:
        entry: an entry's name, or a model of your own.
        data: `tfds:NAME`, an `.npz` file or a folder, or a list of those.
        out: the run folder.
        minutes, steps: the budget of the whole run; by default the preset's, or 10 minutes.
        from_model: a preset, run folder or `.keras` file to fine-tune.
        size: the images' side, or "WIDTHxHEIGHT".
        seed: of the first weights, the noise and the order of the data.
        preset: take this preset's data, budget and settings, where no others are given.
        settings: the entry's settings, and the run's: `batch_size`, `dtype`, and `balanced` for
            classes, `attributes` to name columns, or `input` and `target` for pairs.
        split: the part of the data to use.
        tensorboard: also write the curves and grids for TensorBoard.

    Example:
        model = zoo.train("projection", data="photos/", out="run", minutes=10)
    """
    if isinstance(entry, str):
        registry.check_entry(entry)
    elif not hasattr(entry, "condition") or not hasattr(entry, "train_step"):
        raise InputError(f"Give an entry's name or a zoo model, not a {type(entry).__name__}.")
    recipe = presets.settings(preset) if preset else {}
    if recipe and recipe["entry"] != entry:
        raise InputError(f"The preset {preset} belongs to the entry {recipe['entry']}.")
    if minutes is None and steps is None:
        steps, minutes = (recipe["steps"], None) if recipe else (None, DEFAULT_MINUTES)
    budget = Budget(steps, minutes)
    suggested = recipe.get("settings", {})
    asked = {k: v for k, v in suggested.items() if not from_model or k in request.NOT_INHERITED}
    if suggested and settings and isinstance(entry, str):
        asked = still_open(registry.entry_class(entry).Settings, asked, settings)
    asked |= settings or {}
    if seed is not None:
        check_seed(seed)
        asked["seed"] = seed
    if settings and isinstance(entry, str):  # worth loading Keras for, before a long decode
        reader = registry.reader_class(registry.kinds_for(entry, asked)[0])
        request.complete(registry.entry_class(entry).Settings, reader.Settings, asked)
    data, split = presets.data_for(recipe, data, split)
    folder = RunFolder(Path(out).expanduser())
    if any(folder.path.resolve() == Path(spec).expanduser().resolve() for spec in as_list(data)):
        raise InputError(f"{out} is the data's folder. Give the run a folder of its own.")
    folder.check_usable()

    if isinstance(entry, str) and os.environ.get("TF_CONFIG"):
        _backend().Devices()  # workers must meet before TensorFlow Datasets runs its first op

    # Unless a size is given, the images take that of the model which they are to train.
    channels, shape, stored = None, None, folder.stored_plan()
    if not isinstance(entry, str):
        *shape, channels = entry.image_shape
    elif stored:
        shape = stored.image_shape
    elif from_model:
        parent = describe_model(from_model)
        shape = parent["image_shape"]
        if "attributes" in parent:  # in its order, so that each keeps its weights
            asked.setdefault("attributes", list(parent["attributes"]))
    if size is None and shape:
        size = format_size(shape)
    reading = (stored.settings if stored else {}) | asked
    condition = registry.kinds_for(entry, reading) if isinstance(entry, str) else entry.condition
    dataset = load_data(data, size, split, channels, condition, reading)

    from zoo.runs.session import Session

    with _backend().alone():
        return Session(entry, dataset, folder, asked, from_model).run(budget, tensorboard)


def _backend() -> Any:
    from zoo.training.backend import backend

    return backend
