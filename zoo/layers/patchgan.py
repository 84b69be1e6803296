"""Discriminators that judge each patch of an image."""

from typing import Any

from zoo.layers.blocks import leaky
from zoo.layers.spectral_norm import SpectralConv2D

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
