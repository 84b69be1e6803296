"""Layers and network bodies that the entries share."""

import zoo.framework  # noqa: F401
from zoo.layers.attention import Gate
from zoo.layers.labels import ConditionalBatchNorm, LabelEmbedding, LabelMaps, LabelVector
from zoo.layers.spatial import CropLike, OneHotMap, PadToMultiple, SubPixel
from zoo.layers.spectral_norm import SpectralConv2D, SpectralDense
from zoo.layers.text import WordEmbedding

__all__ = [
    "ConditionalBatchNorm",
    "CropLike",
    "Gate",
    "LabelEmbedding",
    "LabelMaps",
    "LabelVector",
    "OneHotMap",
    "PadToMultiple",
    "SpectralConv2D",
    "SpectralDense",
    "SubPixel",
    "WordEmbedding",
]
