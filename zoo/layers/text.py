"""Two small networks that put a caption and its image at the same place (Reed et al., 2016)."""

import math
from typing import Any

import keras
from keras import layers, ops

from zoo.layers.blocks import conv, float_one_hot, leaky

Tensor = Any
TEMPERATURE = 0.1


@keras.saving.register_keras_serializable("zoo")
class WordEmbedding(keras.Layer):
    """A learned vector for each token from 1 up, and zeros for the token 0."""

    def __init__(self, words: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.words, self.units = words, units

    def build(self, input_shape: Any) -> None:
        normal = keras.initializers.RandomNormal(stddev=0.05)
        self.table = self.add_weight((self.words, self.units), normal, name="table")

    def call(self, tokens: Tensor, training: bool = False) -> Tensor:
        if training:
            return ops.take(ops.pad(self.table, ((1, 0), (0, 0))), tokens, axis=0)
        # The same values in float arithmetic: the GPU delegate cannot gather from a table.
        one_hot = float_one_hot(tokens, 1, self.words)
        return ops.matmul(ops.cast(one_hot, self.compute_dtype), self.table)

    def compute_output_spec(self, tokens: Any) -> Any:
        return keras.KerasTensor((*tokens.shape, self.units), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"words": self.words, "units": self.units}


def _rescaled(x: Tensor) -> Tensor:
    """To a mean square of 1."""
    return x * ops.rsqrt(ops.mean(ops.square(x), axis=1, keepdims=True) + 1e-4)


def text_encoder(condition: Any, units: int) -> keras.Model:
    """From tokens, or from a user's own embedding, to a vector."""
    ((name, spec),) = condition.card_inputs().items()
    x = given = keras.Input(tuple(spec["shape"][1:]), dtype=spec["dtype"], name=name)
    if spec["dtype"] == "int32":
        words = WordEmbedding(spec["range"][1], 48, name="words")(given)
        # Three words at a time tell "yellow petals" from "yellow stamen". With no bias, the
        # zeros that fill up a caption add nothing.
        row = layers.Reshape((1, -1, 48))(words)
        phrases = layers.Conv2D(128, (1, 3), padding="same", use_bias=False, name="phrases")(row)
        x = ops.sum(ops.relu(phrases), axis=(1, 2))
    vector = _rescaled(layers.Dense(units, name="meaning")(_rescaled(x)))
    return keras.Model(given, vector, name="text_encoder")


def image_encoder(image_shape: tuple[int, int, int], units: int) -> keras.Model:
    """From an image, from -1 to 1, to a vector."""
    x = image = keras.Input(image_shape, name="image")
    if (factor := math.ceil(max(image_shape[:2]) / 32)) > 1:
        x = layers.AveragePooling2D(factor, padding="same")(x)
    for layer, channels in enumerate((32, 64, 64)):
        x = leaky(conv(x, channels, f"look_{layer}", stride=2))
    vector = _rescaled(layers.Dense(units, name="look")(layers.Flatten()(x)))
    return keras.Model(image, vector, name="image_encoder")


def joint_embedding_loss(images: Tensor, texts: Tensor) -> Tensor:
    """Of a batch's vectors, each image's must be nearest to its caption's, and the other way."""
    images, texts = ops.cast(images, "float32"), ops.cast(texts, "float32")
    logits = ops.matmul(images, ops.transpose(texts)) / (images.shape[1] * TEMPERATURE)
    own = ops.sum(images * texts, axis=1) / (images.shape[1] * TEMPERATURE)
    return ops.mean(ops.logsumexp(logits, 0) + ops.logsumexp(logits, 1) - 2 * own) / 2
