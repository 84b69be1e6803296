"""DiffAugment (Zhao et al., 2020): the same differentiable changes to real and fake images.

The discriminator can then no longer learn a small data set by heart, and because fakes are
changed as well, the generator is not asked to imitate the changes. Nothing here mirrors or
rotates: that would turn a 6 into a 9.
"""

from collections.abc import Sequence
from typing import Any

from keras import ops

Tensor = Any
DRAWS = 4  # uniform numbers that one change uses for one image
MOST_CHANCE = 0.9  # below 1, so that the discriminator still sees true colours and positions


# Each change takes uniform `draws` and `on`, which is 0 for an image that it must leave alone.
# They work on flattened rows, because a CPU is slow to broadcast over three channels.


def color(images: Tensor, draws: Tensor, on: Tensor) -> Tensor:
    """Random brightness, saturation and contrast, as one colour matrix and an offset."""
    _, height, width, channels = images.shape
    brightness, saturation, contrast = (on * (draws[:, i, None] - 0.5) for i in range(3))
    to_grey, same = ops.ones((1, channels, channels)) / channels, ops.eye(channels)
    matrix = (1 + contrast[..., None]) * (same + saturation[..., None] * (same - to_grey))
    mean = ops.mean(ops.reshape(images, (-1, height * width * channels)), axis=1, keepdims=True)
    pixels = ops.matmul(ops.reshape(images, (-1, height * width, channels)), matrix)
    pixels = ops.reshape(pixels, (-1, height * width * channels)) + (
        brightness / 2 - contrast * mean
    )
    return ops.reshape(pixels, (-1, height, width, channels))


def translation(images: Tensor, draws: Tensor, on: Tensor) -> Tensor:
    """A shift by up to an eighth of each side. The border is repeated into the gap."""

    def shift_matrix(side: int, draw: Tensor) -> Tensor:
        shift = ops.cast(on * (ops.floor(draw * (2 * (side // 8) + 1)) - side // 8), "int32")
        source = ops.clip(ops.arange(side, dtype="int32") + shift, 0, side - 1)
        return ops.one_hot(source, side, dtype="float32")

    # As matrix products, since the gradient of a gather is a slow scatter.
    _, height, width, channels = images.shape
    rows = ops.reshape(images, (-1, height, width * channels))
    rows = ops.matmul(shift_matrix(height, draws[:, :1]), rows)
    columns = ops.reshape(ops.transpose(rows, (0, 2, 1)), (-1, width, channels * height))
    columns = ops.matmul(shift_matrix(width, draws[:, 1:2]), columns)
    rows = ops.transpose(ops.reshape(columns, (-1, width * channels, height)), (0, 2, 1))
    return ops.reshape(rows, (-1, height, width, channels))


def cutout(images: Tensor, draws: Tensor, on: Tensor) -> Tensor:
    """A grey rectangle of half of each side."""

    def covered(side: int, repeats: int, centre: Tensor) -> Tensor:
        position = (ops.repeat(ops.arange(side, dtype="float32"), repeats) + 0.5) / side
        return on * ops.cast(ops.abs(position - centre) < 0.25, "float32")

    _, height, width, channels = images.shape
    rows, columns = covered(height, 1, draws[:, :1]), covered(width, channels, draws[:, 1:2])
    hole = ops.matmul(rows[:, :, None], columns[:, None, :])
    return images * (1 - ops.reshape(hole, (-1, height, width, channels)))


CHANGES = {"color": color, "translation": translation, "cutout": cutout}


def augment(images: Tensor, names: Sequence[str], draws: Tensor, chance: Tensor) -> Tensor:
    """Apply each named change by `chance`. `draws` is uniform, of shape (N, DRAWS * len(names))."""
    for i, name in enumerate(names):
        own = draws[:, i * DRAWS : (i + 1) * DRAWS]
        images = CHANGES[name](images, own, ops.cast(own[:, -1:] < chance, "float32"))
    return images


def adapted_chance(chance: Tensor, loss: Tensor, blind_loss: Tensor) -> Tensor:
    """Augment more while the discriminator wins too easily, and less otherwise.

    Changes that are not yet needed only slow learning down (as in ADA; Karras et al., 2020).
    `blind_loss` is the loss of a discriminator that cannot tell real from fake.
    """
    return ops.clip(chance + ops.sign(0.8 * blind_loss - loss) / 500, 0, MOST_CHANCE)
