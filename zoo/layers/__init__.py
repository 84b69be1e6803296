"""Layers and network bodies that the entries share."""

import zoo.framework  # noqa: F401
from zoo.layers.labels import ConditionalBatchNorm, LabelEmbedding, LabelMaps
from zoo.layers.spectral_norm import SpectralConv2D, SpectralDense

__all__ = ["ConditionalBatchNorm", "LabelEmbedding", "LabelMaps", "SpectralConv2D", "SpectralDense"]
