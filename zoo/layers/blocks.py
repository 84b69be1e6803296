"""The small parts that the networks are written in."""

from typing import Any

from keras import layers, ops

Tensor = Any
LEVELS = 5  # level 1 has half the image's side, level 2 a quarter, and so on


def channels_at(level: int, width: int) -> int:
    return width * (1, 2, 4, 8, 10)[level - 1]


def leaky(x: Tensor) -> Tensor:
    # A plain ReLU would be fused into TFLite's transposed convolution, a form of that op
    # which the GPU delegate refuses.
    return layers.LeakyReLU(0.2)(x)


def conv(
    x: Tensor, channels: int, name: str, size: int = 3, stride: int = 1, **more: Any
) -> Tensor:
    options = {"kernel_initializer": "lecun_normal", "name": name} | more
    return layers.Conv2D(channels, size, stride, "same", **options)(x)


def doubled(x: Tensor, channels: int, name: str) -> Tensor:
    """Bilinear, which leaves no checkerboard, after a 1x1 convolution while that is still cheap."""
    return layers.UpSampling2D(interpolation="bilinear")(conv(x, channels, name, size=1))


def per_channel(vectors: Tensor) -> Tensor:
    return ops.reshape(vectors, (-1, 1, 1, vectors.shape[-1]))


def float_one_hot(labels: Tensor, first: int, count: int) -> Tensor:
    """A one-hot over the `count` labels from `first`, in arithmetic that a GPU delegate takes."""
    numbers = ops.expand_dims(ops.cast(labels, "float32"), -1)
    return ops.relu(1 - ops.abs(numbers - ops.arange(first, first + count, dtype="float32")))
