"""The base of the GANs whose condition is a class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from zoo.conditions import Inputs
from zoo.conditions.classes import ClassCondition, class_names_from
from zoo.errors import InputError
from zoo.limits import check_image_shape
from zoo.settings import number
from zoo.training.checks import explained
from zoo.training.class_model import ClassModel, SlimSettings
from zoo.training.gan import GAN, GANSettings
from zoo.training.model import Tensor
from zoo.training.networks import building, call_network
from zoo.training.optimizers import ramp


@dataclass(frozen=True)
class DCGANSettings(SlimSettings, GANSettings):
    discriminator_ratio: float = number(1, 0.1, 4)  # of its width to the generator's
    head_start: int = number(0, 0)  # steps in which both rates sink from 3 times their values

    @property
    def discriminator_width(self) -> int:
        return math.ceil(self.discriminator_ratio * self.width)

    def generator_rate(self) -> Any:
        if self.warm_up:
            return super().generator_rate()
        return ramp(self.learning_rate, 3, self.head_start)

    def discriminator_rate(self) -> Any:
        return ramp(self.discriminator_learning_rate, 3, self.head_start)


class ClassGAN(ClassModel, GAN):
    """A GAN that draws the class asked for.

    Args:
        num_classes: how many classes there are; or give `class_names`.
        image_shape: (height, width, channels); by default (28, 28, 1), or what `generator` makes.
        class_names: the names that `generate` takes, in the order of the labels.
        attributes: in place of classes, for an entry that takes them.
        generator: your own Keras model, from `[noise, label]` to an image from -1 to 1.
        discriminator: your own Keras model; each entry says what it takes and returns.
        **options: the fields of the entry's `Settings`, and `dtype` for mixed precision.
    """

    Settings: ClassVar[type[GANSettings]] = DCGANSettings
    settings: Any

    def __init__(
        self,
        num_classes: int | None = None,
        image_shape: Sequence[int] | None = None,
        *,
        class_names: Sequence[str] | None = None,
        attributes: Any = None,
        generator: keras.Model | None = None,
        discriminator: keras.Model | None = None,
        **options: Any,
    ) -> None:
        super().__init__({"generator": generator, "discriminator": discriminator}, **options)
        if attributes is None:
            self.take_condition(ClassCondition(class_names_from(num_classes, class_names)))
        elif num_classes is None and class_names is None:
            self.take_attributes(attributes)
        else:
            raise InputError("Give classes or attributes. One attribute may list the classes.")

        noise = np.zeros((1, self.noise_dim), np.float32)
        example: Inputs = {"noise": noise, **self.condition.test_inputs(1)}
        if generator is not None:
            with explained("The generator must take [noise, label] and return an image"):
                made = tuple(call_network(generator, example).shape[1:])
            if tuple(image_shape or made) != made:
                raise InputError(f"image_shape is {image_shape}, but the generator makes {made}.")
            image_shape = made
        self.image_shape = check_image_shape((28, 28, 1) if image_shape is None else image_shape)
        if discriminator is not None:
            with explained(f"The discriminator does not fit {type(self).__name__}"):
                image = ops.zeros((1, *self.image_shape))
                self.check_discriminator(discriminator, image, example["label"])
        with building(self.dtype_policy):
            generator = self.build_generator() if generator is None else generator
            discriminator = self.build_discriminator() if discriminator is None else discriminator
        self.adopt(generator, discriminator, example)

    def take_attributes(self, attributes: Any) -> None:
        raise InputError(f"{type(self).__name__} takes classes, and no attributes.")

    def check_discriminator(self, network: keras.Model, image: Tensor, label: Tensor) -> None:
        """Call a user's discriminator once, which also builds it."""
        if isinstance(call_network(network, {"image": image, "label": label}), list):
            raise ValueError("it must take [image, label] and return one logit")
