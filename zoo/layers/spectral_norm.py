"""Spectral normalisation (Miyato et al., 2018): each layer uses W / sigma(W).

Keras' own wrapper overwrites the kernel and passes no gradient through sigma. These layers
follow the paper.
"""

from typing import Any

import keras
from keras import ops

Tensor = Any


def _unit(vector: Tensor) -> Tensor:
    return ops.stop_gradient(vector * ops.rsqrt(ops.sum(ops.square(vector)) + 1e-24))


class _SpectralLayer(keras.Layer):
    """A kernel of shape (*window, inputs, units), a bias, and the power iteration's vector."""

    window: tuple[int, ...] = ()

    def __init__(self, units: int, use_bias: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.use_bias = units, use_bias

    def build(self, input_shape: Any) -> None:
        shape = (*self.window, input_shape[-1], self.units)
        dcgan = keras.initializers.RandomNormal(stddev=0.02)
        self.kernel = self.add_weight(shape, dcgan, autocast=False, name="kernel")
        if self.use_bias:
            self.bias = self.add_weight((self.units,), "zeros", name="bias")
        self.u = self.add_weight(
            (1, self.units), "random_normal", trainable=False, autocast=False, name="u"
        )

    def normalized_kernel(self, training: bool) -> Tensor:
        """One round of power iteration, which only a training call remembers."""
        kernel = ops.convert_to_tensor(self.kernel)
        matrix = ops.reshape(kernel, (-1, self.units))
        v = _unit(ops.matmul(matrix, ops.transpose(self.u)))
        projected = ops.matmul(ops.transpose(v), matrix)
        u = _unit(projected)
        if training:
            self.u.assign(u)
        sigma = ops.sum(projected * u)
        return ops.cast(kernel * (1 / sigma), self.compute_dtype)

    def biased(self, outputs: Tensor) -> Tensor:
        return outputs + self.bias if self.use_bias else outputs

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "use_bias": self.use_bias}


@keras.saving.register_keras_serializable("zoo")
class SpectralDense(_SpectralLayer):
    """A dense layer with spectral norm. On a one-hot label it is a normalised embedding."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        return self.biased(ops.matmul(inputs, self.normalized_kernel(training)))


@keras.saving.register_keras_serializable("zoo")
class SpectralConv2D(_SpectralLayer):
    """A convolution with spectral norm and "same" padding."""

    def __init__(self, units: int, kernel_size: int, strides: int = 1, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.window, self.strides = (kernel_size, kernel_size), strides

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        kernel, size, padding = self.normalized_kernel(training), self.window[0], "same"
        known_sides = (side for side in inputs.shape[1:3] if isinstance(side, int))
        if self.strides == 1 and any(side < size for side in known_sides):
            # oneDNN takes 20 times as long over the gradient if it must pad so small a map itself.
            edges = (size - 1) // 2, size // 2
            inputs, padding = ops.pad(inputs, ((0, 0), edges, edges, (0, 0))), "valid"
        return self.biased(ops.conv(inputs, kernel, self.strides, padding))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"kernel_size": self.window[0], "strides": self.strides}
