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
CHANCE = 0.8  # below 1, so that the true colours and positions stay visible to the discriminator


def color(images: Tensor, draws: Tensor) -> Tensor:
    """Random brightness, saturation and contrast."""
    brightness, saturation, contrast = (draws[:, i, None, None, None] for i in range(3))
    grey = ops.mean(images, axis=-1, keepdims=True)
    mean = ops.mean(grey, axis=(1, 2), keepdims=True)
    images = grey + (images - grey) * (saturation + 0.5)
    return mean + (images - mean) * (contrast + 0.5) + (brightness - 0.5) * 0.5


def translation(images: Tensor, draws: Tensor) -> Tensor:
    """A shift by up to an eighth of each side. The border is repeated into the gap."""

    def shift_matrix(side: int, draw: Tensor) -> Tensor:
        shift = ops.cast(ops.floor(draw * (2 * (side // 8) + 1)), "int32") - side // 8
        source = ops.clip(ops.arange(side, dtype="int32") + shift[:, None], 0, side - 1)
        return ops.one_hot(source, side, dtype="float32")

    # As matrix products, since the gradient of a gather is a slow scatter.
    _, height, width, channels = images.shape
    planes = ops.reshape(ops.transpose(images, (0, 1, 3, 2)), (-1, height, channels * width))
    planes = ops.matmul(shift_matrix(height, draws[:, 0]), planes)
    columns = ops.transpose(shift_matrix(width, draws[:, 1]), (0, 2, 1))
    planes = ops.matmul(ops.reshape(planes, (-1, height * channels, width)), columns)
    return ops.transpose(ops.reshape(planes, (-1, height, channels, width)), (0, 1, 3, 2))


def cutout(images: Tensor, draws: Tensor) -> Tensor:
    """A grey rectangle of half of each side."""

    def covered(side: int, centre: Tensor) -> Tensor:
        position = (ops.arange(side, dtype="float32") + 0.5) / side
        return ops.cast(ops.abs(position - centre[:, None]) < 0.25, "float32")

    rows, columns = covered(images.shape[1], draws[:, 0]), covered(images.shape[2], draws[:, 1])
    return images * (1 - rows[:, :, None, None] * columns[:, None, :, None])


CHANGES = {"color": color, "translation": translation, "cutout": cutout}


def augment(images: Tensor, names: Sequence[str], draws: Tensor) -> Tensor:
    """Apply the named changes. `draws` is uniform, of shape (N, DRAWS * len(names))."""
    for i, name in enumerate(names):
        own = draws[:, i * DRAWS : (i + 1) * DRAWS]
        chosen = ops.cast(own[:, -1, None, None, None] < CHANCE, "float32")
        images = images + chosen * (CHANGES[name](images, own) - images)
    return images
