"""Batch norm (Ioffe and Szegedy, 2015)."""

from typing import Any

import keras
from keras import ops

Tensor = Any
ON_TENSORFLOW = keras.config.backend() == "tensorflow"
if ON_TENSORFLOW:
    import tensorflow as tf


@keras.saving.register_keras_serializable("zoo")
class BatchNormalization(keras.layers.BatchNormalization):
    """Keras' layer, which trains through TensorFlow's one op for it in place of some thirty.

    A `.keras` file keeps weights under their layer's class name, so this has the same.
    """

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        is_plain = self.trainable and not self.synchronized and self.compute_dtype == "float32"
        if not (ON_TENSORFLOW and training and is_plain):
            return super().call(inputs, training)
        channels = inputs.shape[-1]
        maps = inputs if len(inputs.shape) == 4 else ops.reshape(inputs, (-1, 1, 1, channels))
        outputs, mean, unbiased = tf.compat.v1.nn.fused_batch_norm(
            maps,
            self.gamma.value if self.scale else ops.ones((channels,)),
            self.beta.value if self.center else ops.zeros((channels,)),
            epsilon=self.epsilon,
        )
        variance = unbiased * (1 - channels / ops.cast(ops.size(maps), "float32"))
        for moving, now in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(moving * self.momentum + now * (1 - self.momentum))
        return outputs if maps is inputs else ops.reshape(outputs, (-1, *inputs.shape[1:]))


def batch_norm(**kwargs: Any) -> keras.Layer:
    """Over the whole batch, however many replicas share it."""
    replicated = ON_TENSORFLOW and tf.distribute.has_strategy()
    return BatchNormalization(epsilon=1e-4, synchronized=replicated, **kwargs)
