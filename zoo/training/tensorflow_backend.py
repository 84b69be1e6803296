"""Gradients, compilation and replicas on TensorFlow."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.util._pywrap_util_port import IsMklEnabled

from zoo.errors import InputError
from zoo.terminal import silenced

Tensor = Any
alone = contextlib.nullcontext  # Keras imports no other backend here
quick_initialisers = contextlib.nullcontext  # they need no compiling


def vjp(
    function: Callable[..., tuple[Tensor, Any]], variables: Sequence[Any], *inputs: Tensor
) -> tuple[Tensor, Any, Callable[[Tensor], list[Tensor]]]:
    """Run `function(*inputs)`, which returns an output and anything else.

    The third result maps a gradient of the output to those of the variables, then the inputs.
    """
    # Copies, or a tensor that is there twice would get its whole gradient twice.
    inputs = tf.nest.map_structure(tf.identity, inputs)
    sources = [*(variable.value for variable in variables), *inputs]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(sources)
        output, extra = function(*inputs)

    def pull_back(gradient: Tensor) -> list[Tensor]:
        return list(tape.gradient(output, sources, gradient, unconnected_gradients="zero"))

    return output, extra, pull_back


def apply(optimizer: keras.Optimizer, gradients: list[Tensor], variables: list[Any]) -> None:
    optimizer.apply(gradients, variables)


def native_train_step(model: keras.Model) -> Callable[..., Any]:
    """The model's `train_step` in the form that this backend's `fit` calls."""
    return model.train_step


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that reads no variables."""
    # Without `partial`, TensorFlow adds up the traces of all models and warns of retracing.
    return tf.function(functools.partial(function), autograph=False, reduce_retracing=True)


def compiled_inference(network: keras.Model) -> Callable[[Any], Any]:
    return never_alone(compiled(network.call))


def never_alone(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a function of batches a lone row twice, where oneDNN is slow on a lone one.

    For a batch of one, TensorFlow asks oneDNN for a layout of the kernel that it has no fast code
    for on AVX2, and a convolution then takes 200 times as long.
    """

    def run(*batches: Any) -> Any:
        if len(tf.nest.flatten(batches)[0]) != 1:
            return function(*batches)
        twice = tf.nest.map_structure(lambda x: np.repeat(x, 2, axis=0), batches)
        return tf.nest.map_structure(lambda x: np.asarray(x)[:1], function(*twice))

    return run if _is_slow_alone() else function


@functools.cache
def _is_slow_alone() -> bool:
    has_avx2_at_most = "X86_V4" in np.show_config("dicts")["SIMD Extensions"].get("not found", ())
    return has_avx2_at_most and IsMklEnabled() and not tf.config.list_physical_devices("GPU")


def sum_over_replicas(value: Tensor) -> Tensor:
    return tf.distribute.get_replica_context().all_reduce("sum", value)


def place_in_batch(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Where this replica's rows start in the whole batch, and the size of that batch."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1:
        return 0, rows
    own = tf.one_hot(context.replica_id_in_sync_group, context.num_replicas_in_sync)
    sizes = sum_over_replicas(own * tf.cast(rows, "float32"))
    start = tf.reduce_sum(own * tf.cumsum(sizes, exclusive=True))
    return tf.cast(start, "int32"), tf.cast(tf.reduce_sum(sizes), "int32")


@functools.cache
def _workers() -> tf.distribute.Strategy:
    """A process can join its cluster only once, and only before it runs any op."""
    try:
        with silenced():
            return tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, KeyError) as error:
        raise InputError(f"TF_CONFIG must be JSON with a cluster and a task: {error}") from error


class Devices:
    """The replicas that a run trains on.

    That is the model's or the caller's strategy, else the workers in `TF_CONFIG`, else all GPUs.
    """

    def __init__(self, model: keras.Model | None = None) -> None:
        if model is not None:
            self.strategy = model.distribute_strategy
        elif tf.distribute.has_strategy():
            self.strategy = tf.distribute.get_strategy()
        elif os.environ.get("TF_CONFIG"):
            self.strategy = _workers()
        elif len(tf.config.list_logical_devices("GPU")) > 1:
            self.strategy = tf.distribute.MirroredStrategy()
        else:
            self.strategy = tf.distribute.get_strategy()
        self.count: int = self.strategy.num_replicas_in_sync
        self.is_chief: bool = self.strategy.extended.should_checkpoint
        self._has_workers = isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)

    def describe(self) -> str:
        gpus = tf.config.list_physical_devices("GPU")
        details = map(tf.config.experimental.get_device_details, gpus)
        return ", ".join(detail.get("device_name", "GPU") for detail in details)

    def scope(self) -> contextlib.AbstractContextManager[Any]:
        return self.strategy.scope()

    def from_chief(self, value: np.ndarray) -> np.ndarray:
        """Every worker calls this with a value of one shape, and gets the chief's."""
        if not self._has_workers:
            return value
        own = np.asarray(value, "float64") * self.is_chief
        per_replica = self.strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(own * (context.replica_id_in_sync_group == 0))
        )
        return np.asarray(self.strategy.reduce("sum", per_replica, axis=None), value.dtype)

    def stepper(self, model: keras.Model) -> Callable[[Any], dict[str, float]]:
        """A function that trains on one whole batch of NumPy arrays and returns the losses.

        It stands in for `fit`, which fails under `MultiWorkerMirroredStrategy`.
        """

        def on_replica(batch: Any) -> Any:
            if self.count > 1:
                replica = tf.distribute.get_replica_context().replica_id_in_sync_group
                batch = [tf.reshape(x, (self.count, -1, *x.shape[1:]))[replica] for x in batch]
            return model.train_step(tuple(batch))

        @tf.function(autograph=False, jit_compile=bool(model.jit_compile) and self.count == 1)
        def step(*batch: Any) -> Any:
            losses = self.strategy.run(on_replica, (batch,))
            return self.strategy.experimental_local_results(losses)[0]

        return lambda batch: {name: float(loss) for name, loss in step(*batch).items()}
