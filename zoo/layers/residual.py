"""Residual networks whose batch norms a vector steers: slim for a CPU, or as BigGAN has them."""

import math
from typing import Any

from keras import layers, ops

from zoo.layers.attention import self_attention
from zoo.layers.blocks import conv, leaky, per_channel
from zoo.layers.dcgan import Shape, channels_of, cropped, levels_of, sides_of
from zoo.layers.normalisation import batch_norm
from zoo.layers.spatial import SubPixel
from zoo.layers.spectral_norm import SpectralConv2D, SpectralDense

Tensor = Any
ATTENTION_SIDE = 16  # attention's cost grows with the fourth power of the side


def steered_norm(x: Tensor, steering: Tensor, name: str) -> Tensor:
    """Batch norm whose scale and shift are linear in a vector. It starts as plain batch norm."""
    options = {"kernel_initializer": "zeros", "units": x.shape[-1]}
    gain = layers.Dense(bias_initializer="ones", name=f"{name}_gain", **options)(steering)
    shift = layers.Dense(name=f"{name}_shift", **options)(steering)
    x = batch_norm(center=False, scale=False, name=f"{name}_norm")(x)
    return layers.Add()([layers.Multiply()([x, per_channel(gain)]), per_channel(shift)])


def steerings(noise: Tensor, condition: Tensor, count: int) -> list[Tensor]:
    """The condition, joined with each of `count` slices of the noise."""
    edges = [i * noise.shape[1] // count for i in range(count + 1)]
    slices = (noise[:, a : max(b, a + 1)] for a, b in zip(edges, edges[1:], strict=False))
    return [layers.Concatenate()([condition, part]) for part in slices]


def _attended(x: Tensor, wanted: bool, name: str) -> Tensor:
    is_its_level = ATTENTION_SIDE // 2 < max(x.shape[1:3]) <= ATTENTION_SIDE
    return self_attention(x, name) if wanted and is_its_level else x


def _doubled(x: Tensor, sides: tuple[int, int], how: str) -> Tensor:
    return cropped(layers.Resizing(2 * x.shape[1], 2 * x.shape[2], how)(x), sides)


def slim_generator(
    noise: Tensor, condition: Tensor, shape: Shape, width: int, attention: bool = False
) -> Tensor:
    """A block's first convolution runs before it doubles the size, and none runs at full size."""
    levels = levels_of(shape, smallest=4)
    first_shape = (*sides_of(shape, levels), channels_of(width, levels))
    steering = steerings(noise, condition, levels - 1)
    # Against collapse, the first map comes from the noise alone, and batch norm acts while it is
    # flat, so that every position must vary.
    x = layers.Dense(math.prod(first_shape), use_bias=False, name="start")(noise)
    x = layers.Reshape(first_shape)(batch_norm(name="flat_norm")(x))
    for level, vector in zip(range(levels - 1, 0, -1), steering, strict=True):
        channels, sides, name = channels_of(width, level), sides_of(shape, level), f"up_{level}"
        branch = conv(leaky(steered_norm(x, vector, f"{name}_a")), channels, f"{name}_a")
        branch = leaky(steered_norm(_doubled(branch, sides, "bilinear"), vector, f"{name}_b"))
        skip = _doubled(conv(x, channels, f"{name}_skip", size=1), sides, "bilinear")
        x = layers.Add()([skip, conv(branch, channels, f"{name}_b")])
        x = _attended(x, attention, "g_attention")
    x = SubPixel(shape[2], name="pixels")(leaky(batch_norm(name="last_norm")(x)))
    return layers.Activation("tanh", dtype="float32")(cropped(x, shape[:2]))


def slim_features(image: Tensor, width: int, attention: bool = False) -> Tensor:
    """Down to a map of 4x4 or less, by strided convolutions with spectral norm."""
    x = SpectralConv2D(width, 4, 2, name="down_1")(image)
    for level in range(2, levels_of(image.shape[1:], smallest=4) + 1):
        x = _attended(x, attention, "d_attention")
        channels, name = channels_of(width, level), f"down_{level}"
        branch = leaky(SpectralConv2D(channels, 3, 2, name=f"{name}_a")(leaky(x)))
        skip = layers.AveragePooling2D(2, padding="same")(x)
        skip = SpectralConv2D(channels, 1, name=f"{name}_skip")(skip)
        x = layers.Add()([skip, SpectralConv2D(channels, 3, name=f"{name}_b")(branch)])
    return leaky(x)


def paper_generator(
    noise: Tensor, condition: Tensor, shape: Shape, width: int, attention: bool = False
) -> Tensor:
    """As wide at every level, up to the full size, with spectral norm here too."""
    levels = levels_of(shape, smallest=4)
    first_shape = (*sides_of(shape, levels), width)
    start, *steering = steerings(noise, condition, levels + 1)
    own_noise = start[:, condition.shape[1] :]
    x = layers.Reshape(first_shape)(SpectralDense(math.prod(first_shape), name="start")(own_noise))
    for level, vector in zip(range(levels - 1, -1, -1), steering, strict=True):
        sides, name = sides_of(shape, level), f"up_{level}"
        branch = _doubled(ops.relu(steered_norm(x, vector, f"{name}_a")), sides, "nearest")
        branch = SpectralConv2D(width, 3, name=f"{name}_a")(branch)
        branch = ops.relu(steered_norm(branch, vector, f"{name}_b"))
        skip = _doubled(SpectralConv2D(width, 1, name=f"{name}_skip")(x), sides, "nearest")
        x = layers.Add()([skip, SpectralConv2D(width, 3, name=f"{name}_b")(branch)])
        x = _attended(x, attention, "g_attention")
    x = SpectralConv2D(shape[2], 3, name="pixels")(ops.relu(batch_norm(name="last_norm")(x)))
    return layers.Activation("tanh", dtype="float32")(x)


def paper_features(image: Tensor, width: int, attention: bool = False) -> Tensor:
    """Blocks that halve the size down to 8x8, and two that keep it."""
    x, halvings = image, levels_of(image.shape[1:], smallest=8)
    for block in range(halvings + 2):
        branch = SpectralConv2D(width, 3, name=f"down_{block}_a")(ops.relu(x) if block else x)
        branch = SpectralConv2D(width, 3, name=f"down_{block}_b")(ops.relu(branch))
        if block < halvings:
            x, branch = (layers.AveragePooling2D(2, padding="same")(y) for y in (x, branch))
            x = SpectralConv2D(width, 1, name=f"down_{block}_skip")(x)
        x = _attended(layers.Add()([x, branch]), attention, "d_attention")
    return ops.relu(x)
