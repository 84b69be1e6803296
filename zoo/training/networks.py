"""Building and calling a network, ours or a user's, whichever way it takes its inputs."""

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
from keras import ops

from zoo.training.backend import backend

Tensor = Any


def call_network(network: keras.Model, inputs: dict[str, Tensor], training: bool = False) -> Any:
    """Call by name if the network's inputs have these names, else in this order.

    Outputs come back as float32: one tensor, or a list of them.
    """
    inputs = {
        k: ops.convert_to_tensor(x) if isinstance(x, np.ndarray) else x for k, x in inputs.items()
    }
    declared = network.input if isinstance(network, keras.Function) else None
    arguments: Any
    if isinstance(declared, dict):
        arguments = inputs
    elif isinstance(declared, list | tuple) and {x.name for x in declared} == set(inputs):
        arguments = type(declared)(inputs[x.name] for x in declared)
    else:
        arguments = list(inputs.values()) if len(inputs) > 1 else next(iter(inputs.values()))
    outputs = network(arguments, training=training)
    outputs = list(outputs.values()) if isinstance(outputs, dict) else keras.tree.flatten(outputs)
    outputs = [ops.cast(output, "float32") for output in outputs]
    return outputs if len(outputs) > 1 else outputs[0]


def array_function(network: keras.Model) -> Callable[[dict[str, np.ndarray]], np.ndarray]:
    """The network on NumPy arrays, for too few calls to be worth compiling."""
    run = backend.never_alone(lambda inputs: call_network(network, inputs))
    return lambda inputs: np.asarray(run(inputs))


def declared_noise_dim(generator: keras.Model | None) -> int | None:
    """The width of a Functional generator's noise: its widest input."""
    if not isinstance(generator, keras.Function):
        return None
    named = [x for x in generator.inputs if x.name == "noise"]
    return int(max(x.shape[-1] or 0 for x in named or generator.inputs))


def batch_norms(layer: keras.Layer) -> Iterator[keras.layers.BatchNormalization]:
    for inner in layer._flatten_layers():
        if isinstance(inner, keras.layers.BatchNormalization):
            yield inner


@contextlib.contextmanager
def building(policy: keras.DTypePolicy | str) -> Iterator[None]:
    """Make networks in here, and their layers get this dtype policy."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        with backend.quick_initialisers():
            yield
    finally:
        keras.config.set_dtype_policy(before)


@contextlib.contextmanager
def seeded_weights(seed: int) -> Iterator[None]:
    """Keras' initialisers take their seeds from `random`. The caller's stream is put back."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)
