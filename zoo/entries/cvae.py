"""The conditional variational autoencoder (Kingma et al., 2014; Sohn, Lee and Yan, 2015)."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from zoo.conditions import Inputs
from zoo.conditions.classes import ClassCondition, class_names_from
from zoo.layers import LabelEmbedding, dcgan
from zoo.layers.blocks import leaky
from zoo.limits import check_image_shape
from zoo.settings import number
from zoo.training.backend import backend
from zoo.training.class_model import ClassModel, SlimSettings
from zoo.training.model import Losses, Tensor, differentiate
from zoo.training.networks import building, call_network


@dataclass(frozen=True)
class VAESettings(SlimSettings):
    noise_dim: int = number(10, 1, 4096)
    momentum: float = number(0.9, 0, 0.99)
    learning_rate: float = number(3e-3, 0)
    # The KL term's weight. With the paper's 1, the code tells the class too, and fights the label.
    beta: float = number(2.5, 0)


@keras.saving.register_keras_serializable("zoo")
class ConditionalVAE(ClassModel):
    """The encoder q(z | x, y) and the decoder p(x | z, y) both get the label.

    So the code z need not say what an image is, and keeps only its style. The decoder is the
    `generator`. There is no adversary: training is steady, and the pictures are softer.

    Args:
        num_classes: how many classes there are; or give `class_names`.
        image_shape: (height, width, channels).
        class_names: the names that `generate` takes, in the order of the labels.
        **options: the fields of `Settings`, and `dtype` for mixed precision.

    Example:
        vae = zoo.ConditionalVAE(num_classes=10, image_shape=(28, 28, 1))
        vae.fit(images, labels, epochs=5)
        threes = vae.redraw(images[:8], labels[:8], to=3)
    """

    Settings = VAESettings
    settings: VAESettings

    def __init__(
        self,
        num_classes: int | None = None,
        image_shape: Sequence[int] = (28, 28, 1),
        *,
        class_names: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__({}, **options)
        self.take_condition(ClassCondition(class_names_from(num_classes, class_names)))
        self.image_shape = check_image_shape(image_shape)
        with building(self.dtype_policy):
            self.encoder, decoder = self.build_encoder(), self.build_generator()
        self.adopt_generator(decoder, {})

    def build_encoder(self) -> keras.Model:
        """The mean and the log-variance of q(z | x, y)."""
        x = image = keras.Input(self.image_shape, name="image")
        label, width = self.label_input(), self.settings.width
        plain = functools.partial(layers.Conv2D, padding="same")
        for level in range(1, dcgan.levels_of(self.image_shape, smallest=4) + 1):
            x = dcgan.halved(x, width, level, f"down_{level}", plain)
        y = LabelEmbedding(self.num_classes, 16 * width, 0.2, name="embedding")(label)
        x = leaky(layers.Dense(16 * width, name="features")(layers.Flatten()(x)) + y)
        heads = [layers.Dense(self.noise_dim, name=name)(x) for name in ("mean", "log_variance")]
        return keras.Model({"image": image, "label": label}, heads, name="encoder")

    def partners(self) -> dict[str, keras.Model]:
        return {"encoder": self.encoder}

    def reconstruction_loss(self, images: Tensor, decoded: Tensor) -> Tensor:
        """-E[log p(x | z, y)], in nats an image, with each pixel a Bernoulli variable."""
        x, p = (images + 1) / 2, (decoded * (1 - 1e-5) + 1) / 2
        return -ops.mean(ops.sum(x * ops.log(p) + (1 - x) * ops.log(1 - p), axis=(1, 2, 3)))

    def kl_loss(self, mean: Tensor, log_variance: Tensor) -> Tensor:
        """KL(q(z | x, y) || N(0, I)), weighted."""
        each = ops.square(mean) + ops.exp(log_variance) - log_variance - 1
        return self.settings.beta * ops.mean(ops.sum(each, axis=1)) / 2

    def train_step(self, data: Any) -> Losses:
        """One step up the evidence lower bound, for both networks at once."""
        x, y = self.read_batch(data)
        epsilon = self.draw_noise(ops.shape(x)[0])

        def terms() -> Losses:
            mean, log_variance = call_network(self.encoder, {"image": x, "label": y}, training=True)
            log_variance = ops.minimum(log_variance, 8.0)  # one outlier would overflow
            z = mean + ops.exp(log_variance / 2) * epsilon
            decoded = call_network(self.generator, {"noise": z, "label": y}, training=True)
            return {
                "reconstruction_loss": self.reconstruction_loss(x, decoded),
                "kl_loss": self.kl_loss(mean, log_variance),
            }

        losses, gradients = differentiate(terms, self.optimizer, x, self.trainable_variables)
        backend.apply(self.optimizer, gradients, self.trainable_variables)
        self.end_step()
        return losses

    def find_noise(self, images: np.ndarray, inputs: Inputs) -> np.ndarray:
        """The encoder's mean: no search is needed."""
        return np.asarray(call_network(self.encoder, {"image": images, **inputs})[0])
