"""The noise from which a generator comes closest to given images, by gradient descent."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from zoo.conditions import Inputs
from zoo.sampling import noise_source
from zoo.training.backend import backend
from zoo.training.networks import call_network

Tensor = Any
STARTS, STEPS, RATE = 32, 150, 0.2
PRIOR = 0.02  # without it, the noise leaves what training drew, and edits stop working


def inverter(generator: keras.Model, noise_dim: int) -> Callable[[np.ndarray, Inputs], np.ndarray]:
    """A function from images (-1 to 1) and their conditions to noise. Each is fitted alone."""

    @backend.compiled
    def descend(noise: Tensor, weights: list[Tensor], images: Tensor, inputs: Inputs) -> Any:
        def cost(z: Tensor) -> tuple[Tensor, None]:
            with keras.StatelessScope(list(zip(generator.weights, weights, strict=True))):
                made = call_network(generator, {"noise": z, **inputs})
            error = ops.mean(ops.square(made - images), (1, 2, 3))
            return error + PRIOR * ops.mean(ops.square(z), 1), None

        costs, _, pull_back = backend.vjp(cost, [], noise)
        return costs, pull_back(ops.ones_like(costs))[0]

    def invert(images: np.ndarray, inputs: Inputs) -> np.ndarray:
        fixed = keras.tree.map_structure(
            ops.convert_to_tensor, (generator.get_weights(), images, inputs)
        )
        starts = noise_source(0).randn(STARTS, noise_dim).astype(np.float32)
        costs = [descend(np.tile(z, (len(images), 1)), *fixed)[0] for z in starts]
        noise = keras.Variable(starts[np.argmin(costs, axis=0)], dtype="float32")
        optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(RATE, STEPS))
        for _ in range(STEPS):
            optimizer.apply([descend(noise.numpy(), *fixed)[1]], [noise])
        return np.asarray(noise.numpy())

    return backend.never_alone(invert)
