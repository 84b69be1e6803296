"""InfoGAN (Chen et al., 2016)."""

import math
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from zoo.layers import SpectralDense, dcgan
from zoo.layers.blocks import leaky
from zoo.layers.labels import batch_norm
from zoo.settings import number
from zoo.training.code_gan import CodeGAN, CodeSettings
from zoo.training.gan import Losses, Tensor

DEVIATION = 0.3  # of the normal by which Q guesses a continuous code


@dataclass(frozen=True)
class InfoGANSettings(CodeSettings):
    width: int = number(16, 1, 256)
    categorical_weight: float = number(1, 0)  # the paper's lambda, for each kind of code
    continuous_weight: float = number(0.1, 0)


@keras.saving.register_keras_serializable("zoo")
class InfoGAN(CodeGAN):
    """A head Q on the discriminator's body must tell from a fake which codes it was made with.

    So each code comes to stand for something that shows, with no labels. What that is depends on
    the data and the seed. With `categories=(), continuous=0` it is a plain GAN.

    Args:
        image_shape: (height, width, channels).
        code_names: once you know them: {"categories": [[...], ...], "continuous": [...]}.
        **settings: the fields of `Settings`, and `dtype` for mixed precision.

    Example:
        gan = zoo.InfoGAN(image_shape=(28, 28, 1), categories=[10], continuous=2)
        gan.fit(images, epochs=10)
        sweep = gan.generate([3, 3, 3], c1=[-1, 0, 1], noise=np.zeros((3, 64)))
    """

    Settings = InfoGANSettings
    settings: InfoGANSettings

    def build_generator(self) -> keras.Model:
        noise = keras.Input((self.noise_dim,), name="noise")
        codes = keras.Input((self.condition.width,), name="codes")
        x = layers.Dense(16 * self.settings.width, use_bias=False, name="mix")(
            layers.Concatenate()([noise, codes])
        )
        x = leaky(batch_norm(name="mix_norm")(x))
        image = dcgan.painted(x, self.image_shape, self.settings.width)
        return keras.Model({"noise": noise, "codes": codes}, image, name="generator")

    def build_discriminator(self) -> keras.Model:
        image = keras.Input(self.image_shape, name="image")
        phi = dcgan.features(image, self.settings.width)
        hidden = leaky(layers.Dense(128, name="q_hidden")(phi))
        guesses = layers.Dense(self.condition.width, name="q")(hidden)
        logit = SpectralDense(1, name="logit")(phi)
        return keras.Model(image, [logit, guesses], name="discriminator")

    def information(self, guesses: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """H(c) + E[log Q(c | x)], the bound on I(c; G(z, c)) in nats, for each kind of code."""
        sizes, count = self.settings.categories, self.settings.continuous
        ends = np.cumsum(sizes, dtype=int).tolist()
        categorical = continuous = ops.zeros(())
        for size, end in zip(sizes, ends, strict=True):
            log_q = ops.log_softmax(guesses[:, end - size : end]) * codes[:, end - size : end]
            categorical += math.log(size) + ops.mean(ops.sum(log_q, axis=1))
        if count:
            squares = ops.mean(ops.square((guesses - codes)[:, -count:] / DEVIATION))
            continuous = count * (math.log(2 / DEVIATION / math.sqrt(2 * math.pi)) - squares / 2)
        return categorical, continuous

    def train_step(self, data: Any) -> Losses:
        real, s = self.read_batch(data), self.settings
        codes = self.draw_codes(ops.shape(real)[0])
        fakes = self.make_fakes(codes=codes)

        def information_loss(guesses: Tensor) -> Tensor:
            categorical, continuous = self.information(guesses, codes)
            return -s.categorical_weight * categorical - s.continuous_weight * continuous

        def discriminator_terms() -> Losses:
            (on_real, _), (on_fake, guesses) = self.discriminate_both(real, fakes.images)
            return {
                "d_loss": self.discriminator_loss(on_real, on_fake),
                "q_loss": information_loss(guesses),
                # Only for the log: it passes no gradient.
                "information_bound": ops.stop_gradient(sum(self.information(guesses, codes))),
            }

        def generator_terms(fake: Tensor) -> Losses:
            logits, guesses = self.discriminate(fake)
            return {"g_loss": self.generator_loss(logits), "code_loss": information_loss(guesses)}

        losses = self.update_discriminator(discriminator_terms, real)
        return losses | self.update_generator(generator_terms, fakes)
