"""Gradients and compilation on JAX, where variables change only inside a `StatelessScope`."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any
from unittest import mock

import jax
import keras
import numpy as np
from keras import ops

Tensor = Any


class _Recorder(keras.StatelessScope):
    """A scope that starts from the enclosing one's values and lists what was assigned."""

    def __init__(self, state_mapping: Any) -> None:
        super().__init__(state_mapping)
        self.assigned: dict[int, Any] = {}

    def get_current_value(self, variable: Any) -> Tensor:
        value = super().get_current_value(variable)
        if value is None and self.original_scope is not None:
            return self.original_scope.get_current_value(variable)
        return value

    def add_update(self, update: tuple[Any, Tensor]) -> None:
        super().add_update(update)
        self.assigned[id(update[0])] = update[0]


def vjp(
    function: Callable[..., tuple[Tensor, Any]], variables: Sequence[Any], *inputs: Tensor
) -> tuple[Tensor, Any, Callable[[Tensor], list[Tensor]]]:
    """Run `function(*inputs)`, which returns an output and anything else.

    The third result maps a gradient of the output to those of the variables, then the inputs.
    """
    assigned: list[Any] = []

    def pure(*values: Tensor) -> Any:
        with _Recorder(list(zip(variables, values, strict=False))) as scope:
            output, extra = function(*values[len(variables) :])
        assigned.extend(scope.assigned.values())
        return output, (extra, [scope.get_current_value(variable) for variable in assigned])

    values = [variable.value for variable in variables]
    output, pull_back, (extra, updates) = jax.vjp(pure, *values, *inputs, has_aux=True)
    for variable, value in zip(assigned, updates, strict=True):
        variable.assign(value)
    return output, extra, lambda gradient: list(pull_back(gradient))


def apply(optimizer: keras.Optimizer, gradients: list[Tensor], variables: list[Any]) -> None:
    """A loss-scale optimizer branches, which it can do here only in its stateless form."""
    state = [variable.value for variable in optimizer.variables]
    values, state = optimizer.stateless_apply(state, gradients, [v.value for v in variables])
    for variable, value in zip([*variables, *optimizer.variables], [*values, *state], strict=True):
        variable.assign(value)


def _state_of(model: keras.Model) -> tuple[list[Any], ...]:
    return (
        model.trainable_variables,
        model.non_trainable_variables,
        model.optimizer.variables,
        model.metrics_variables,
    )


def native_train_step(model: keras.Model) -> Callable[..., Any]:
    """The model's `train_step` in the form that this backend's `fit` calls."""
    train_step = model.train_step

    def stateless(state: Any, data: Any) -> Any:
        groups = _state_of(model)
        pairs = [
            pair for both in zip(groups, state, strict=True) for pair in zip(*both, strict=True)
        ]
        with keras.StatelessScope(pairs) as scope:
            losses = train_step(data)
        return losses, tuple([scope.get_current_value(v) for v in group] for group in groups)

    return stateless


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that reads no variables."""
    return jax.jit(function)


def never_alone(function: Callable[..., Any]) -> Callable[..., Any]:
    """JAX is quick on a batch of one as it is."""
    return function


def compiled_inference(network: keras.Model) -> Callable[[Any], Any]:
    run = compiled(lambda *arguments: network.stateless_call(*arguments)[0])
    return lambda inputs: run(
        [variable.value for variable in network.trainable_variables],
        [variable.value for variable in network.non_trainable_variables],
        inputs,
    )


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Keep Keras from importing TensorFlow, as it does on each save just to ask about types."""
    from keras.src.utils.module_utils import tensorflow as lazy

    before = lazy._available
    lazy._available = "tensorflow" in sys.modules and before
    try:
        yield
    finally:
        lazy._available = before


@contextlib.contextmanager
def quick_initialisers() -> Iterator[None]:
    """Have NumPy draw the first weights. JAX would compile for a second for each new shape."""
    from keras.src.backend.numpy import random
    from keras.src.initializers import random_initializers

    draw_seed = random.draw_seed
    with (
        mock.patch.object(random, "draw_seed", lambda seed: np.asarray(draw_seed(seed))),
        mock.patch.object(random_initializers, "random", random),
    ):
        yield


def sum_over_replicas(value: Tensor) -> Tensor:
    return value


def place_in_batch(rows: Tensor) -> tuple[Tensor, Tensor]:
    """A JAX step sees the whole batch."""
    return 0, ops.convert_to_tensor(rows)


class Devices:
    """A run on JAX trains on the default device."""

    count = 1
    is_chief = True

    def __init__(self, model: keras.Model | None = None) -> None:
        pass

    def describe(self) -> str:
        device = jax.devices()[0]
        return "" if device.platform == "cpu" else str(device.device_kind)

    def scope(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def from_chief(self, value: np.ndarray) -> np.ndarray:
        return value

    def stepper(self, model: keras.Model) -> Callable[[Any], dict[str, float]]:
        """A function that trains on one whole batch of NumPy arrays and returns the losses."""
        if not model.optimizer.built:
            model.optimizer.build(model.trainable_variables)
        model.make_train_function()
        groups = _state_of(model)  # `train_on_batch` would go through every layer at each step

        def train(batch: Any) -> dict[str, float]:
            state = tuple([variable.value for variable in group] for group in groups)
            losses, state = model.train_function(state, iter([batch]))
            for variable, value in zip(chain(*groups), chain(*state), strict=True):
                variable.assign(value)
            return {name: float(loss) for name, loss in jax.device_get(losses).items()}

        return train
