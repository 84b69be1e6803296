"""The zoo's entries by name. Nothing here imports a framework until a class is asked for."""

import importlib
from typing import Any

from zoo.errors import unknown

ENTRIES = {
    "cgan": "zoo.entries.cgan.ConcatGAN",
    "acgan": "zoo.entries.acgan.ACGAN",
    "projection": "zoo.entries.projection.ProjectionGAN",
}


def resolve(dotted_name: str) -> Any:
    module, _, name = dotted_name.rpartition(".")
    return getattr(importlib.import_module(module), name)


def check_entry(name: str) -> None:
    if name not in ENTRIES:
        raise unknown("entry", name, ENTRIES)


def entry_class(name: str) -> Any:
    check_entry(name)
    return resolve(ENTRIES[name])


def entry_name(kind: type) -> str:
    """The entry that a class is, or derives from. Any other class goes by its own name."""
    names = {dotted_name: name for name, dotted_name in ENTRIES.items()}
    bases = (f"{base.__module__}.{base.__name__}" for base in kind.__mro__)
    return next((names[base] for base in bases if base in names), kind.__name__)


class _Deferred:
    """Stands in Keras' registry for one of our classes until a saved file needs it."""

    def __init__(self, dotted_name: str) -> None:
        self.dotted_name = dotted_name

    def from_config(self, config: dict[str, Any]) -> Any:
        return resolve(self.dotted_name).from_config(config)


def announce_to_keras(keras: Any) -> None:
    """Let `keras.models.load_model` open our files after a bare `import zoo`."""
    layers = (
        "ConditionalBatchNorm",
        "LabelEmbedding",
        "LabelMaps",
        "SpectralConv2D",
        "SpectralDense",
    )
    for dotted_name in (*ENTRIES.values(), *(f"zoo.layers.{name}" for name in layers)):
        key = f"zoo>{dotted_name.rpartition('.')[2]}"
        keras.saving.get_custom_objects().setdefault(key, _Deferred(dotted_name))
