"""What a step does to a batch of pairs before the networks see it."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from zoo.training.backend import backend

Tensor = Any
STYLE_DIM = 4
# From red, green and blue to brightness, yellow against blue, and magenta against green.
OPPONENT_COLOURS = np.array([[1, 1, 1], [1, 0, -2], [1, -1, 1]], np.float32) / 3


def crop_sides(sides: Sequence[int], share: float, generator: keras.Model) -> tuple[int, ...]:
    """Large crops are multiples of 32, which need no padding. A generator of one size gets it."""
    inputs = generator.inputs if isinstance(generator, keras.Function) else []
    if share == 1 or not any(len(x.shape) > 2 and x.shape[1] is None for x in inputs):
        return tuple(sides)
    wanted = (round(share * side) for side in sides)
    return tuple(side // 32 * 32 if side >= 96 else side for side in wanted)


def crop_and_flip(
    batches: Sequence[Tensor], sides: Sequence[int], flip: bool, draws: Tensor
) -> list[Tensor]:
    """The same window of each batch's i-th picture. `draws` is uniform, of shape (N, 3)."""
    height, width = batches[0].shape[1:3]

    def window(axis: int, whole: int) -> Tensor:
        start = ops.cast(draws[:, axis, None] * (whole - sides[axis] + 1), "int32")
        return ops.minimum(start, whole - sides[axis]) + ops.arange(sides[axis], dtype="int32")

    rows, columns = window(0, height), window(1, width)
    if flip:
        columns = ops.where(draws[:, 2:] < 0.5, width - 1 - columns, columns)
    rows += height * ops.arange(ops.shape(draws)[0], dtype="int32")[:, None]
    places = rows[:, :, None] * width + columns[:, None, :]
    return [ops.take(ops.reshape(x, (-1, *x.shape[3:])), places, axis=0) for x in batches]


def style_of(images: Tensor) -> Tensor:
    """The mean colour and the contrast of each image's middle, which is its subject."""
    _, height, width, channels = images.shape
    middle = images[:, height // 4 : -(height // 4) : 2, width // 4 : -(width // 4) : 2]
    mixing = OPPONENT_COLOURS if channels == 3 else OPPONENT_COLOURS.sum(0, keepdims=True)
    colours = ops.matmul(middle, mixing)
    contrast = ops.std(colours[..., :1], axis=(1, 2))
    return ops.concatenate([ops.mean(colours, axis=(1, 2)), contrast], axis=1)


def standardised(values: Tensor, moments: Any, step: Tensor) -> Tensor:
    """By their mean and deviation over all steps so far, which the variable `moments` keeps."""
    sums = ops.stack([ops.sum(values, axis=0), ops.sum(ops.square(values), axis=0)])
    rows = ops.cast(backend.place_in_batch(ops.shape(values)[0])[1], "float32")
    batch_moments = backend.sum_over_replicas(sums) / rows
    updated = moments + (batch_moments - moments) / ops.cast(step + 1, "float32")
    moments.assign(updated)
    deviation = ops.sqrt(ops.relu(updated[1] - ops.square(updated[0])) + 1e-5)
    return (values - updated[0]) / deviation
