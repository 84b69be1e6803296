"""Layers and network bodies that the entries share."""

import zoo.framework  # noqa: F401
from zoo.layers.labels import ConditionalBatchNorm, LabelEmbedding, LabelMaps
from zoo.layers.spatial import CropLike, OneHotMap, PadToMultiple, SubPixel
from zoo.layers.spectral_norm import SpectralConv2D, SpectralDense

__all__ = [
    "ConditionalBatchNorm",
    "CropLike",
    "LabelEmbedding",
    "LabelMaps",
    "OneHotMap",
    "PadToMultiple",
    "SpectralConv2D",
    "SpectralDense",
    "SubPixel",
]
