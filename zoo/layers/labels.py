"""Ways to feed a label to a network: a one-hot, an embedding, label maps, conditional norm."""

from typing import Any

import keras
from keras import ops

from zoo.layers.normalisation import batch_norm

Tensor = Any


@keras.saving.register_keras_serializable("zoo")
class LabelVector(keras.Layer):
    """A class as a one-hot. Attributes, or a mix of classes, are such a vector already."""

    def __init__(self, num_classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_classes = num_classes

    def call(self, labels: Tensor) -> Tensor:
        is_float = keras.backend.is_float_dtype(labels.dtype)
        if is_float and tuple(labels.shape[1:]) == (self.num_classes,):
            return labels
        return ops.one_hot(labels, self.num_classes, dtype=self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_classes": self.num_classes}


@keras.saving.register_keras_serializable("zoo")
class LabelEmbedding(LabelVector):
    """A learned vector for each class, or for each number of a vector of attributes.

    It is a one-hot product and not a lookup, because a phone's GPU delegate cannot gather from a
    constant table, and because a lookup reads label -1 as the last class.
    """

    def __init__(self, num_classes: int, units: int, stddev: float = 0.05, **kwargs: Any) -> None:
        super().__init__(num_classes, **kwargs)
        self.units, self.stddev = units, stddev

    def build(self, input_shape: Any) -> None:
        initializer = keras.initializers.RandomNormal(stddev=self.stddev)
        self.table = self.add_weight((self.num_classes, self.units), initializer, name="table")

    def call(self, labels: Tensor) -> Tensor:
        return ops.matmul(super().call(labels), self.table)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "stddev": self.stddev}


@keras.saving.register_keras_serializable("zoo")
class LabelMaps(keras.Layer):
    """Stacks a vector on an image or a feature map, one constant channel for each value."""

    def call(self, images: Tensor, vectors: Tensor) -> Tensor:
        maps = ops.ones_like(images[..., :1]) * vectors[:, None, None, :]
        return ops.concatenate([images, maps], axis=-1)


@keras.saving.register_keras_serializable("zoo")
class ConditionalBatchNorm(keras.Layer):
    """Batch norm whose scale and shift are learned for each class. It starts as plain batch norm.

    (de Vries et al., 2017.)
    """

    def __init__(self, num_classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_classes = num_classes

    def build(self, features_shape: Any, labels_shape: Any) -> None:
        channels, policy = features_shape[-1], self.dtype_policy
        self.norm = batch_norm(center=False, scale=False, dtype=policy, name="norm")
        self.gain = LabelEmbedding(self.num_classes, channels, 0.0, dtype=policy, name="gain")
        self.shift = LabelEmbedding(self.num_classes, channels, 0.0, dtype=policy, name="shift")
        self.norm.build(features_shape)
        self.gain.build(labels_shape)
        self.shift.build(labels_shape)

    def call(self, features: Tensor, labels: Tensor, training: bool = False) -> Tensor:
        per_channel = (-1, 1, 1, features.shape[-1])
        gain = ops.reshape(1 + self.gain(labels), per_channel)
        shift = ops.reshape(self.shift(labels), per_channel)
        return self.norm(features, training=training) * gain + shift

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_classes": self.num_classes}
