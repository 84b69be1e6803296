"""Random numbers for a training step, as a hash of (seed, step, purpose, position).

Keras' generators give other numbers on each backend, and their state is not saved. These have
no state: a step is the same on TensorFlow and JAX, after a restart, and on any number of replicas.
"""

import math
import zlib
from typing import Any

import numpy as np
from keras import ops

from zoo.training.backend import backend

Tensor = Any


def _word(value: int) -> Tensor:
    return ops.convert_to_tensor(np.array(value, np.uint32))


def _scramble(x: Tensor) -> Tensor:
    """MurmurHash3's finaliser: each input bit flips about half of the output bits."""
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        x = ops.bitwise_xor(x, ops.right_shift(x, _word(shift))) * _word(multiplier)
    return ops.bitwise_xor(x, ops.right_shift(x, _word(16)))


def uniform(seed: int, step: Tensor, purpose: str, rows: Tensor, columns: int) -> Tensor:
    """Numbers strictly between 0 and 1, for this replica's rows of the batch."""
    first, _ = backend.place_in_batch(rows)
    key = _scramble(_word(zlib.crc32(f"{seed} {purpose}".encode())))
    key = _scramble(key + _scramble(ops.cast(step, "uint32")))
    positions = ops.cast(ops.arange(rows * columns, dtype="int32") + first * columns, "uint32")
    bits = _scramble(ops.bitwise_xor(_scramble(positions), key))
    fractions = (ops.cast(ops.right_shift(bits, _word(9)), "float32") + 0.5) / 2**23
    return ops.reshape(fractions, (rows, columns))


def reseed_layers(seed: int, step: Tensor, variables: list[Any]) -> None:
    """Tie the state of layers such as dropout to the step as well."""
    states = [variable for variable in variables if variable.name == "seed_generator_state"]
    for index, state in enumerate(states):
        key = zlib.crc32(f"{seed} layer {index}".encode()) >> 1
        state.assign(ops.stack([ops.cast(x, state.dtype) for x in (key, 16 * step)]))


def normal(seed: int, step: Tensor, purpose: str, rows: Tensor, columns: int) -> Tensor:
    """Standard normal numbers, by the Box-Muller transform."""
    radius, angle = ops.split(uniform(seed, step, purpose, rows, 2 * columns), 2, axis=1)
    return ops.sqrt(-2 * ops.log(radius)) * ops.cos(2 * math.pi * angle)
