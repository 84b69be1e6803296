"""The generators of pix2pix: the paper's U-Net, and a slim one for a phone."""

from typing import Any

import keras
from keras import layers, ops

from zoo.layers.blocks import LEVELS, channels_at, conv, doubled, leaky, per_channel
from zoo.layers.normalisation import batch_norm
from zoo.layers.spatial import CropLike, PadToMultiple, SubPixel

Tensor = Any


class Dropout:
    """Multiplies each channel by 1 + z, with the next numbers z of the generator's noise.

    This is Gaussian dropout (Srivastava et al., 2014), whose mask has the mean and variance of
    dropping half. It stays on when generating, and a seed fixes it in every runtime.
    """

    def __init__(self, noise: Tensor) -> None:
        self.masks, self.used = 1 + noise, 0

    def __call__(self, x: Tensor) -> Tensor:
        start, self.used = self.used, self.used + x.shape[-1]
        repeats = -(-self.used // self.masks.shape[1])
        masks = ops.concatenate([self.masks] * repeats, axis=1) if repeats > 1 else self.masks
        return layers.Multiply()([x, per_channel(masks[:, start : self.used])])


def slim_unet(source: Tensor, noise: Tensor, channels: int, width: int) -> Tensor:
    """Nothing runs at full size, and the skips are added, not stacked: half the work."""

    def block(x: Tensor, level: int, name: str, size: int = 3, stride: int = 1) -> Tensor:
        x = conv(x, channels_at(level, width), name, size, stride)
        # On the two largest levels batch norm would cost more than their convolutions.
        return leaky(batch_norm(name=f"{name}_norm")(x) if level > 2 else x)

    dropout, skips = Dropout(noise), {}
    x = PadToMultiple(2**LEVELS)(source)
    for level in range(1, LEVELS + 1):
        x = skips[level] = block(x, level, f"down_{level}", 4 if level == 1 else 3, stride=2)
    for level in range(LEVELS, 0, -1):
        if level < LEVELS:
            x = layers.Add()([doubled(x, channels_at(level, width), f"up_{level}"), skips[level]])
        x = block(x, level, f"merge_{level}")
        if level > 2:
            x = block(dropout(x), level, f"refine_{level}")
    return CropLike()(ops.tanh(SubPixel(channels, name="pixels")(x)), source)


def paper_unet(source: Tensor, noise: Tensor, channels: int, width: int) -> Tensor:
    """Eight halvings by 4x4 convolutions and eight doublings, with dropout on three of those."""

    def options(name: str) -> dict[str, Any]:
        normal = keras.initializers.RandomNormal(stddev=0.02)
        return {"kernel_initializer": normal, "use_bias": name == "pixels", "name": name}

    def up(x: Tensor, channels: int, name: str) -> Tensor:
        return layers.Conv2DTranspose(channels, 4, 2, "same", **options(name))(ops.relu(x))

    dropout, skips = Dropout(noise), {}
    x = PadToMultiple(2**8)(source)
    for level in range(1, 9):
        down = layers.Conv2D(
            width * min(2 ** (level - 1), 8), 4, 2, "same", **options(f"down_{level}")
        )
        x = down(leaky(x) if level > 1 else x)
        x = skips[level] = batch_norm(name=f"down_{level}_norm")(x) if 1 < level < 8 else x
    for level in range(7, 0, -1):
        x = batch_norm(name=f"up_{level}_norm")(up(x, skips[level].shape[-1], f"up_{level}"))
        x = layers.Concatenate()([dropout(x) if level > 4 else x, skips[level]])
    return CropLike()(ops.tanh(up(x, channels, "pixels")), source)
