"""The base of the entries whose condition is a class."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import keras
import numpy as np
from keras import ops

from zoo.conditions import Inputs
from zoo.conditions.classes import ClassCondition, class_names_from
from zoo.errors import InputError
from zoo.layers.dcgan import class_generator
from zoo.limits import check_image_shape
from zoo.sampling import noise_source
from zoo.settings import number
from zoo.training.backend import backend
from zoo.training.checks import check_images, dtype_name, explained, global_policy
from zoo.training.gan import GAN, GANSettings
from zoo.training.networks import call_network

Tensor = Any


@dataclass(frozen=True)
class ClassSettings(GANSettings):
    width: int = number(16, 1, 256)  # channels of the layers next to the image


@dataclass(frozen=True)
class DCGANSettings(ClassSettings):
    conditioning: Literal["norm", "concat"] = "norm"  # how the generator takes the label


class ClassGAN(GAN):
    """A GAN that draws the class asked for.

    Args:
        num_classes: how many classes there are; or give `class_names`.
        image_shape: (height, width, channels); by default (28, 28, 1), or what `generator` makes.
        class_names: the names that `generate` takes, in the order of the labels.
        generator: your own Keras model, from `[noise, label]` to an image from -1 to 1.
        discriminator: your own Keras model; each entry says what it takes and returns.
        **options: the fields of the entry's `Settings`, and `dtype` for mixed precision.
    """

    Settings: ClassVar[type[ClassSettings]] = DCGANSettings
    settings: ClassSettings
    condition: ClassCondition

    def __init__(
        self,
        num_classes: int | None = None,
        image_shape: Sequence[int] | None = None,
        *,
        class_names: Sequence[str] | None = None,
        generator: keras.Model | None = None,
        discriminator: keras.Model | None = None,
        **options: Any,
    ) -> None:
        super().__init__(generator, discriminator, **options)
        self.condition = ClassCondition(class_names_from(num_classes, class_names))
        self.num_classes = len(self.condition)

        noise, label = np.zeros((1, self.noise_dim), np.float32), np.zeros(1, np.int32)
        example: Inputs = {"noise": noise, "label": label}
        if generator is not None:
            with explained("The generator must take [noise, label] and return an image"):
                made = tuple(call_network(generator, example).shape[1:])
            if tuple(image_shape or made) != made:
                raise InputError(f"image_shape is {image_shape}, but the generator makes {made}.")
            image_shape = made
        self.image_shape = check_image_shape((28, 28, 1) if image_shape is None else image_shape)
        with global_policy(self.dtype_policy):
            generator = self.build_generator() if generator is None else generator
            discriminator = self.build_discriminator() if discriminator is None else discriminator
        if self.own_discriminator:
            with explained(f"The discriminator does not fit {type(self).__name__}"):
                self.check_discriminator(discriminator, ops.zeros((1, *self.image_shape)), label)

        # How often each class was seen; the last slot counts labels that are out of range.
        self.label_counts = self.add_state("label_counts", self.num_classes + 1)
        self.adopt(generator, discriminator, example)

    def build_generator(self) -> keras.Model:
        s: Any = self.settings
        return class_generator(
            self.image_shape, self.num_classes, s.noise_dim, s.width, s.conditioning == "norm"
        )

    def check_discriminator(self, network: keras.Model, image: Tensor, label: Tensor) -> None:
        """Call a user's discriminator once, which also builds it."""
        if isinstance(call_network(network, {"image": image, "label": label}), list):
            raise ValueError("it must take [image, label] and return one logit")

    def read_batch(self, data: Any) -> tuple[Tensor, Tensor]:
        """Real images from -1 to 1, as the losses see them, and their labels."""
        images, labels, _ = keras.utils.unpack_x_y_sample_weight(data)
        self.check_batch(images, labels)
        images = self.scaled_images(images)
        labels = ops.cast(ops.reshape(labels, (-1,)), "int32")
        valid = ops.logical_and(labels >= 0, labels < self.num_classes)
        slots = ops.one_hot(ops.where(valid, labels, self.num_classes), self.num_classes + 1)
        self.label_counts.assign(self.label_counts + backend.sum_over_replicas(ops.sum(slots, 0)))
        # A compiled step cannot raise, so a bad label trips the NaN guard, which then names it.
        images += ops.where(ops.all(valid), 0.0, math.nan)
        return self.as_seen(images, "real"), labels

    def check_batch(self, images: Any, labels: Any) -> None:
        if labels is None:
            raise InputError("Training takes images and labels, but only images were given.")
        check_images("Images", images, self.image_shape)
        if "int" not in dtype_name(labels) or tuple(labels.shape[1:]) not in ((), (1,)):
            raise InputError(
                f"Labels must be integers from 0 to {self.num_classes - 1}, one for each image, "
                f"not {dtype_name(labels)} of shape {tuple(labels.shape)}."
            )

    def check_arrays(self, images: np.ndarray, conditions: np.ndarray) -> None:
        self.condition.encode(np.unique(conditions))

    def forget_progress(self) -> None:
        super().forget_progress()
        self.label_counts.assign(np.zeros(self.label_counts.shape))

    def check_conditions_seen(self) -> None:
        if self.label_counts.numpy()[-1]:
            raise InputError(
                f"The data holds a label that is out of range: labels go from 0 to "
                f"{self.num_classes - 1}. The model is back at its last good state."
            )

    def typical_inputs(self) -> Iterator[Inputs]:
        source, batch = noise_source(0), 64
        count = np.clip(2**23 // math.prod(self.image_shape[:2]), 256, 4096) // batch * batch
        counts = self.label_counts.numpy()[:-1].astype(np.float64) + 1e-9
        quantiles = (source.permutation(count) + 0.5) / count
        labels = np.searchsorted(counts.cumsum() / counts.sum(), quantiles).astype(np.int32)
        for some in labels.reshape(-1, batch):
            yield {"noise": source.randn(batch, self.noise_dim).astype(np.float32), "label": some}
