"""What a user asked to train, and what that comes to once presets and defaults are applied."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

from zoo import settings as zoo_settings
from zoo.data.loader import format_size
from zoo.errors import InputError, listing, unknown

DEFAULT_MINUTES = 10
LAST_SECONDS = 15
# Fine-tuning takes every other setting from the model that it starts from.
NOT_INHERITED = {
    "learning_rate",
    "discriminator_learning_rate",
    "head_start",
    "ema",
    "augment",
    "seed",
    "dtype",
    "batch_size",
    "balanced",
    "flip",
}
NOT_FOR_FINE_TUNING = {"head_start"}  # of the data's defaults: it would shake up what is learned


@dataclass(frozen=True)
class Budget:
    """For the whole run, so a larger one extends it."""

    steps: int | None
    minutes: float | None

    def __post_init__(self) -> None:
        if self.steps is not None and self.minutes is not None:
            raise InputError("Give either minutes or steps, not both.")
        if self.steps is not None and not (isinstance(self.steps, Integral) and self.steps > 0):
            raise InputError(f"steps must be an integer from 1 up, not {self.steps!r}.")
        if self.steps is None and not (
            isinstance(self.minutes, Real) and 0 < self.minutes < math.inf
        ):
            raise InputError(f"minutes must be a number above 0, not {self.minutes!r}.")

    @property
    def total(self) -> float:
        """In steps or in seconds."""
        return self.steps or 60 * (self.minutes or 0)

    def spent(self, steps: int, seconds: float) -> float:
        return steps if self.steps else seconds

    def ends_soon(self, seconds: float) -> bool:
        """Never for steps, where the clock must have no say in what a run does."""
        return not self.steps and self.total - seconds < LAST_SECONDS

    def __str__(self) -> str:
        return f"--steps {self.steps}" if self.steps else f"--minutes {self.minutes:g}"


@dataclass
class Plan:
    """All that decides a run's weights. A run folder keeps it, and takes no other."""

    entry: str
    condition: dict[str, Any]  # the constructor's arguments for it
    image_shape: list[int]
    data: str  # the fingerprint
    settings: dict[str, Any]  # the model's and the run's
    from_model: str | None
    asked: dict[str, Any] = field(default_factory=dict)  # the settings that were not defaults

    def differences(self, other: Plan) -> list[str]:
        """How a new request differs. What it leaves unsaid is taken from this plan."""
        pairs = {
            "entry": (self.entry, other.entry),
            "size": (format_size(self.image_shape), format_size(other.image_shape)),
            **{
                key.replace("class_names", "classes"): (self.condition.get(key), value)
                for key, value in other.condition.items()
            },
            "from": (self.from_model, other.from_model or self.from_model),
            **{key: (self.settings.get(key), value) for key, value in other.settings.items()},
        }
        found = [f"{k} is {_show(a)}, not {_show(b)}" for k, (a, b) in pairs.items() if a != b]
        if self.data != other.data and self.image_shape[:2] == other.image_shape[:2]:
            found.append("the data holds other images or labels")
        return found

    def command(self, data: dict[str, str], budget: Budget) -> str:
        """The command for the card. It names the data, and no path."""
        words = [
            "zoo",
            "train",
            self.entry,
            "--data",
            data["name"],
            "--size",
            format_size(self.image_shape),
        ]
        words += [*str(budget).split(), "--seed", str(self.settings["seed"])]
        words += ["--split", data["split"]] if "split" in data else []
        words += ["--from", self.from_model] if self.from_model else []
        for key in sorted(self.asked.keys() - {"seed"}):
            words += ["--set", f"{key}={_show(self.settings[key]).replace(', ', ',')}"]
        return shlex.join(words)


def _show(value: Any) -> str:
    return (listing(value) or "none") if isinstance(value, list) else str(value)


def complete(model_settings: Any, run_settings: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of an entry's run, checked, in the form that JSON keeps."""
    kinds = (model_settings, run_settings, _Precision)
    known = [name for kind in kinds for name in zoo_settings.names(kind)]
    for key in values.keys() - set(known):
        raise unknown("setting", key, known)
    merged: dict[str, Any] = {}
    for kind in kinds:
        own = {key: values[key] for key in zoo_settings.names(kind) if key in values}
        merged |= zoo_settings.as_json(zoo_settings.make(kind, own))
    return merged


@dataclass(frozen=True)
class _Precision:
    dtype: Literal["float32", "mixed_float16", "mixed_bfloat16"] = "float32"
