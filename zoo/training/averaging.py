"""The generator's exponential moving average (EMA), which is what generates and is exported."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import numpy as np
from keras import ops

from zoo.training.backend import backend
from zoo.training.networks import batch_norms

Tensor = Any


def float32_copy(network: keras.Model) -> keras.Model:
    """A network of the same shape with weights of its own, in float32 even in a mixed run."""

    def copy_layer(layer: Any) -> Any:
        if not isinstance(layer, keras.Layer) or isinstance(layer, keras.layers.Lambda):
            return layer  # it has no weights
        return type(layer).from_config(layer.get_config() | {"dtype": "float32"})

    if isinstance(network, keras.Function | keras.Sequential):
        return keras.models.clone_model(network, clone_function=copy_layer, recursive=True)
    return type(network).from_config(network.get_config())


def update_average(average: keras.Model, network: keras.Model, half_life: Tensor) -> None:
    """Move `average` towards `network`, forgetting half of its past in `half_life` steps."""
    keep = ops.power(0.5, 1 / ops.maximum(half_life, 1e-3))
    for slow, fast in zip(average.weights, network.weights, strict=True):
        slow.assign(fast + keep * (slow - fast) if "float" in slow.dtype else fast)


def statistics_measurer(
    average: keras.Model, network: keras.Model, run: Callable[[Any], Tensor]
) -> Callable[[Iterable[Any]], None]:
    """A function that gives the average's batch norms the statistics of its own activations.

    Averaged weights are a network that never ran, so no running statistics describe it (BigGAN's
    "standing statistics"). `run(inputs)` calls `network` in training mode; it is lent the averaged
    weights, and nothing of its own changes.
    """
    pairs = zip(batch_norms(network), batch_norms(average), strict=True)
    slots = [
        (getattr(live, name), getattr(slow, name), live.momentum)
        for live, slow in pairs
        if live.trainable
        for name in ("moving_mean", "moving_variance")
    ]

    def batch_statistics(weights: list[Tensor], inputs: Any) -> list[Tensor]:
        state = [*zip(network.weights, weights, strict=True)]
        state += [(live, ops.zeros(live.shape)) for live, _, _ in slots]
        with keras.StatelessScope(state) as scope:
            run(inputs)
        # From zero, a moving statistic becomes (1 - momentum) times the batch's.
        return [scope.get_current_value(live) / (1 - momentum) for live, _, momentum in slots]

    compiled = backend.compiled(batch_statistics)

    def measure(batches: Iterable[Any]) -> None:
        if not slots:
            return
        weights = [ops.convert_to_tensor(weight.numpy()) for weight in average.weights]
        found = [compiled(weights, inputs) for inputs in batches]
        for (_, slow, _), values in zip(slots, zip(*found, strict=True), strict=True):
            slow.assign(np.mean(values, axis=0))

    return measure
