"""Discriminators that judge each patch of an image."""

from typing import Any

import keras

from zoo.layers.blocks import leaky
from zoo.layers.spectral_norm import SpectralConv2D
from zoo.pretrained import mobilenet

Tensor = Any


def patch_layers(first: Tensor, name: str) -> list[Tensor]:
    """The rest of a PatchGAN, after a first 4x4 convolution of stride 2.

    Returns each layer's features and then the logits, each of which sees 70x70 pixels.
    """
    found, width = [leaky(first)], first.shape[-1]
    for layer, (channels, stride) in enumerate(((2, 2), (4, 2), (4, 1)), 2):
        found.append(
            leaky(SpectralConv2D(channels * width, 4, stride, name=f"{name}_{layer}")(found[-1]))
        )
    return [*found, SpectralConv2D(1, 4, name=f"{name}_logits")(found[-1])]


def feature_critic() -> keras.Model:
    """Logits from each of a frozen ImageNet network's feature maps (Sauer et al., 2021).

    Such features tell real from fake at once, where a discriminator on pixels must first learn to
    see. That brings sharp pictures in a minute or two.
    """
    maps, logits = [keras.Input((None, None, n)) for n in mobilenet.CHANNELS], []
    for level, x in enumerate(maps):
        layers = ((64 if level else 32, 2 if level < 2 else 1), (64, 2 if level < 3 else 1))
        for layer, (channels, stride) in enumerate(layers):
            x = leaky(SpectralConv2D(channels, 3, stride, name=f"critic_{level}_{layer}")(x))
        logits.append(SpectralConv2D(1, 3, name=f"critic_{level}_logits")(x))
    return keras.Model(maps, logits, name="critic")
