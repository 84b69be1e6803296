"""Self-attention (Zhang et al., 2019): each position gathers from all others that resemble it."""

from typing import Any

import keras
from keras import layers, ops

from zoo.layers.spectral_norm import SpectralConv2D

Tensor = Any


@keras.saving.register_keras_serializable("zoo")
class Gate(keras.Layer):
    """A learned factor that starts at 0."""

    def build(self, input_shape: Any) -> None:
        self.gain = self.add_weight((1,), "zeros", name="gain")

    def call(self, inputs: Tensor) -> Tensor:
        return self.gain * inputs


def self_attention(x: Tensor, name: str) -> Tensor:
    _, height, width, channels = x.shape

    def rows(part: str, share: int, of: Tensor) -> Tensor:
        y = SpectralConv2D(max(1, channels // share), 1, use_bias=False, name=f"{name}_{part}")(of)
        return layers.Reshape((-1, y.shape[-1]))(y)

    coarse = layers.AveragePooling2D(2, padding="same")(x)
    likeness = layers.Dot(2)([rows("query", 8, x), rows("key", 8, coarse)])
    gathered = ops.matmul(layers.Softmax()(likeness), rows("value", 2, coarse))
    gathered = layers.Reshape((height, width, -1))(gathered)
    out = SpectralConv2D(channels, 1, use_bias=False, name=f"{name}_out")(gathered)
    return layers.Add()([x, Gate(name=f"{name}_gate")(out)])
