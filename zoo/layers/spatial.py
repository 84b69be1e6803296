"""Layers that let a convolutional generator take any size, in ops that a phone runs well."""

from typing import Any

import keras
from keras import ops

from zoo.layers.blocks import float_one_hot

Tensor = Any


@keras.saving.register_keras_serializable("zoo")
class PadToMultiple(keras.Layer):
    """Mirrors the bottom and right edges outwards, until each side can be halved often enough."""

    def __init__(self, multiple: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.multiple = multiple

    def call(self, images: Tensor) -> Tensor:
        for axis in (1, 2):
            while missing := -images.shape[axis] % self.multiple:
                room = images.shape[axis] - 1  # a mirror image is no longer than its original
                widths = [(0, min(missing, room or 1) * (other == axis)) for other in range(4)]
                images = ops.pad(images, widths, "reflect" if room else "constant")
        return images

    def compute_output_shape(self, shape: Any) -> Any:
        sides = (side and side + -side % self.multiple for side in shape[1:3])
        return shape[0], *sides, shape[3]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"multiple": self.multiple}


@keras.saving.register_keras_serializable("zoo")
class CropLike(keras.Layer):
    """Cuts off what `PadToMultiple` added."""

    def call(self, images: Tensor, original: Tensor) -> Tensor:
        height, width = original.shape[1:3]
        return images if images.shape[1:3] == (height, width) else images[:, :height, :width, :]

    def compute_output_shape(self, images_shape: Any, original_shape: Any) -> Any:
        return *original_shape[:3], images_shape[3]


@keras.saving.register_keras_serializable("zoo")
class SubPixel(keras.layers.Conv2D):
    """Doubles the size: a convolution makes each pixel's four successors (Shi et al., 2016).

    The four start alike, so that there is no checkerboard to unlearn (Aitken et al., 2017).
    """

    def __init__(self, channels: int, **kwargs: Any) -> None:
        normal = keras.initializers.RandomNormal(stddev=0.02)

        def four_alike(shape: Any, dtype: Any = None) -> Tensor:
            return ops.tile(normal((*shape[:3], channels), dtype), (1, 1, 1, 4))

        super().__init__(4 * channels, 3, padding="same", kernel_initializer=four_alike, **kwargs)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.depth_to_space(super().call(inputs), 2)

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[0], *(side and 2 * side for side in shape[1:3]), self.filters // 4

    def get_config(self) -> dict[str, Any]:
        return keras.Layer.get_config(self) | {"channels": self.filters // 4}


@keras.saving.register_keras_serializable("zoo")
class OneHotMap(keras.Layer):
    """A channel for each class of a label map."""

    def __init__(self, num_classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_classes = num_classes

    def call(self, labels: Tensor, training: bool = False) -> Tensor:
        if training:
            return ops.one_hot(labels, self.num_classes, dtype=self.compute_dtype)
        # The same values in float arithmetic: the GPU delegate's one-hot takes only one label.
        return ops.cast(float_one_hot(labels, 0, self.num_classes), self.compute_dtype)

    def compute_output_spec(self, labels: Any) -> Any:
        return keras.KerasTensor((*labels.shape, self.num_classes), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_classes": self.num_classes}
