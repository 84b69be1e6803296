"""A zoo of conditional GANs: load one, retrain it, export it.

    import zoo

    images = zoo.load("projection-mnist").generate([7, 7, 3], seed=0)

Names are imported on first use, so `import zoo` loads no framework.
"""

from typing import TYPE_CHECKING, Any

import wrapt

from zoo import registry
from zoo.errors import InputError, TrainingDiverged
from zoo.presets import list_presets

if TYPE_CHECKING:
    from zoo.cli import recipe as recipe
    from zoo.evaluation.report import evaluate as evaluate
    from zoo.loading import load as load
    from zoo.runs.train import train as train

__version__ = "0.1.0"

_LAZY = {
    dotted_name.rpartition(".")[2]: dotted_name
    for dotted_name in (
        "zoo.cli.recipe",
        "zoo.loading.load",
        "zoo.runs.train.train",
        "zoo.evaluation.report.evaluate",
        *(entry.model for entry in registry.ENTRIES.values()),
    )
}

__all__ = ["InputError", "TrainingDiverged", "list_presets"]
__all__ += list(_LAZY)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'zoo' has no attribute {name!r}")
    return registry.resolve(_LAZY[name])


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


wrapt.register_post_import_hook(registry.announce_to_keras, "keras")
