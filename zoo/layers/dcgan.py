"""A DCGAN generator and discriminator body for any image size, slim enough for a CPU."""

import math
from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops

from zoo.layers.blocks import leaky
from zoo.layers.labels import ConditionalBatchNorm, LabelEmbedding, LabelVector
from zoo.layers.normalisation import batch_norm
from zoo.layers.spectral_norm import SpectralConv2D, SpectralDense

Tensor = Any
Shape = tuple[int, int, int]


def channels_of(width: int, level: int) -> int:
    """Level 1 has half the image's side, level 2 a quarter, and so on."""
    return int(width * min(2 ** (level - 1), 8))


def sides_of(image_shape: Shape, level: int) -> tuple[int, int]:
    return math.ceil(image_shape[0] / 2**level), math.ceil(image_shape[1] / 2**level)


def levels_of(image_shape: Shape, smallest: int) -> int:
    """How many halvings bring the longer side down to `smallest` or less."""
    return math.ceil(math.log2(max(image_shape[:2]) / smallest))


def _dcgan_normal() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=0.02)


def cropped(x: Tensor, sides: tuple[int, int]) -> Tensor:
    """An odd side comes out of doubling one too long."""
    return x if x.shape[1:3] == sides else x[:, : sides[0], : sides[1], :]


def class_generator(
    noise: Tensor,
    label: Tensor,
    image_shape: Shape,
    num_classes: int,
    embedding_dim: int,
    width: int,
    conditional_norm: bool,
) -> Tensor:
    """G(z, y). The label's embedding joins the noise, and it may also steer each batch norm."""
    # The embedding starts small beside the noise, which guards against one picture a class.
    embed = LabelEmbedding(num_classes, embedding_dim, stddev=0.05, name="embedding")
    y = embed(label) if embedding_dim else LabelVector(num_classes)(label)

    def norm(x: Tensor, name: str) -> Tensor:
        return ConditionalBatchNorm(num_classes, name=name)(x, label)

    x = layers.Concatenate()([noise, y])
    return painted(x, image_shape, width, norm if conditional_norm else _plain_norm)


def _plain_norm(x: Tensor, name: str) -> Tensor:
    return batch_norm(name=name)(x)


def painted(
    x: Tensor, image_shape: Shape, width: int, norm: Callable[[Tensor, str], Tensor] = _plain_norm
) -> Tensor:
    """From a vector to an image."""
    levels = levels_of(image_shape, smallest=7)
    first_shape = (*sides_of(image_shape, levels), channels_of(width, levels))
    # Against collapse, batch norm acts while the features are flat: every position must vary.
    x = layers.Dense(
        math.prod(first_shape), use_bias=False, kernel_initializer=_dcgan_normal(), name="dense"
    )(x)
    x = layers.Reshape(first_shape)(leaky(batch_norm(name="flat_norm")(x)))

    for level in range(levels - 1, 0, -1):
        x = layers.Conv2DTranspose(
            channels_of(width, level),
            kernel_size=4,
            strides=2,
            padding="same",
            use_bias=False,
            kernel_initializer=_dcgan_normal(),
            name=f"up_{level}",
        )(x)
        x = leaky(norm(cropped(x, sides_of(image_shape, level)), f"norm_{level}"))

    # The last doubling is sub-pixel: a CPU is slow at convolutions with one or three outputs.
    x = layers.Conv2D(
        4 * image_shape[2], 3, padding="same", kernel_initializer=_dcgan_normal(), name="pixels"
    )(x)
    x = ops.depth_to_space(x, 2)
    if image_shape[2] == 3:
        # The mean of each 2x2 window holds nothing of the checkerboard that doubling leaves on
        # photos. Grey sets tend to be strokes, which must stay sharp.
        x = layers.AveragePooling2D(2, strides=1, padding="same")(x)
    x = cropped(x, image_shape[:2])
    return layers.Activation("tanh", dtype="float32")(x)


def halved(x: Tensor, width: int, level: int, name: str, conv: Any = SpectralConv2D) -> Tensor:
    kernel_size = 3 if x.shape[1] % 2 else 4
    return leaky(conv(channels_of(width, level), kernel_size, 2, name=name)(x))


def features(
    image: Tensor, width: int, after_first: Callable[[Tensor], Tensor] = lambda x: x
) -> Tensor:
    """phi(x): strided convolutions down to 4x4 and a dense layer, all with spectral norm."""
    x = image
    for level in range(1, levels_of(image.shape[1:], smallest=4) + 1):
        x = halved(x, width, level, f"down_{level}")
        if level == 1:
            x = after_first(x)
    return leaky(SpectralDense(8 * width, name="features")(layers.Flatten()(x)))


def projection(phi: Tensor, y: Tensor) -> Tensor:
    """psi(phi) + embed(y) . phi (Miyato and Koyama, 2018)."""
    psi = SpectralDense(1, name="psi")
    embed = SpectralDense(phi.shape[-1], use_bias=False, name="embed")
    return psi(phi) + ops.sum(embed(y) * phi, axis=1, keepdims=True)
