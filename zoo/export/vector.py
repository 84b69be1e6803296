"""The card's test vector: one input and what comes of it, for an app to check itself with."""

import itertools
import math
from typing import Any

import numpy as np

from zoo.conditions import Condition, Inputs
from zoo.sampling import Sampler, noise_source, to_pixels

VALUES = 256  # of the picture, at least; a whole one would be most of the card
RULE = (
    "Run the file on these inputs, which are flat. Turn the image into uint8, flatten it, and take "
    "the values at 0, step, 2 * step and so on. Their mean absolute difference from pixels is at "
    "most the file's test_tolerance. An input that is a PNG data URL is read as the condition's "
    "samples are."
)


class Vector:
    def __init__(self, model: Sampler, condition: Condition) -> None:
        inputs, self.given = condition.test_case()
        noise = noise_source(0).randn(1, model.noise_dim).round(6)
        self.inputs: Inputs = inputs | {"noise": noise.astype(np.float32)}
        self.noise = noise[0].tolist()
        self.pixels = to_pixels(model.run_generator(self.inputs)).ravel()
        # With no common factor, the steps reach every column and channel.
        steps = itertools.count(max(1, self.pixels.size // VALUES), -1)
        self.step = next(step for step in steps if math.gcd(step, self.pixels.size) == 1)

    def card(self) -> dict[str, Any]:
        return {
            "how": RULE,
            **self.given,
            "inputs": {"noise": self.noise, **self.given["inputs"]},
            "step": self.step,
            "pixels": self.pixels[:: self.step].tolist(),
        }

    def tolerance(self, run: Any) -> float:
        """Room for another processor's rounding, beyond this one's."""
        errors = np.abs(to_pixels(run(self.inputs)).ravel() - self.pixels.astype(int))
        return round(0.5 + 2 * float(errors[:: self.step].mean()), 2)
