"""InfoGAN (Chen et al., 2016)."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from zoo.layers import dcgan, warping
from zoo.layers.blocks import leaky
from zoo.layers.normalisation import batch_norm
from zoo.settings import number
from zoo.training import draws
from zoo.training.code_gan import CodeGAN, CodeSettings
from zoo.training.model import Losses, Tensor

DEVIATION = 0.3  # of the normal by which Q guesses a continuous code


@dataclass(frozen=True)
class InfoGANSettings(CodeSettings):
    width: int = number(16, 1, 256)
    categorical_weight: float = number(0.1, 0)  # the paper's lambda, for each kind of code
    continuous_weight: float = number(0.08, 0)
    invariance: float = number(1.5, 0)  # the weight of `agreement`, which the paper does not have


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
        """On a longer shared body, Q's losses drown the discriminator's, and noise goes unused."""
        body = image = keras.Input(self.image_shape, name="image")
        width, last = self.settings.width, dcgan.levels_of(self.image_shape, smallest=4)
        for level in range(1, last):
            body = dcgan.halved(body, width, level, f"down_{level}")

        d = layers.Flatten()(dcgan.halved(body, width, last, "d_down"))
        logit = layers.Dense(1, name="logit")(leaky(layers.Dense(8 * width, name="d_hidden")(d)))
        plain = functools.partial(layers.Conv2D, padding="same")
        q = layers.Flatten()(dcgan.halved(body, width, last, "q_down", plain))
        q = leaky(layers.LayerNormalization(name="q_norm")(layers.Dense(128, name="q_hidden")(q)))
        guesses = layers.Dense(self.condition.width, name="q")(q)
        return keras.Model(image, [logit, guesses], name="discriminator")

    def by_category(self, values: Tensor) -> list[Tensor]:
        """The columns of each categorical code."""
        ends = np.cumsum([0, *self.settings.categories]).tolist()
        return [values[:, start:end] for start, end in itertools.pairwise(ends)]

    def information(self, guesses: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """H(c) + E[log Q(c | x)], the bound on I(c; G(z, c)) in nats, for each kind of code."""
        categorical = continuous = ops.zeros(())
        for logits, code in zip(self.by_category(guesses), self.by_category(codes), strict=True):
            log_q = ops.sum(ops.log_softmax(logits) * code, axis=1)
            categorical += math.log(code.shape[1]) + ops.mean(log_q)
        if count := self.settings.continuous:
            squares = ops.mean(ops.square((guesses - codes)[:, -count:] / DEVIATION))
            continuous = count * (math.log(2 / DEVIATION / math.sqrt(2 * math.pi)) - squares / 2)
        return categorical, continuous

    def agreement(self, guesses: Tensor, others: Tensor) -> Tensor:
        """The mutual information between two guesses of the first code (Ji et al., 2019).

        Between real images and warped copies, it makes the categories stand for what a picture
        is. Without it, they also sort by how it leans, and mix up a 4 and a 9 that lean alike.
        """
        one, other = (ops.softmax(self.by_category(x)[0]) for x in (guesses, others))
        joint = ops.matmul(ops.transpose(one), other)
        joint = (joint + ops.transpose(joint)) / (2 * ops.sum(joint)) + 1e-9
        each = ops.sum(joint, axis=0)
        return ops.sum(joint * ops.log(joint)) - 2 * ops.sum(each * ops.log(each))

    def train_step(self, data: Any) -> Losses:
        real, s = self.read_batch(data), self.settings
        rows = ops.shape(real)[0]
        codes = self.draw_codes(rows)
        fakes = self.make_fakes(codes=codes)

        def information_loss(guesses: Tensor) -> Tensor:
            categorical, continuous = self.information(guesses, codes)
            return -s.categorical_weight * categorical - s.continuous_weight * continuous

        def discriminator_terms() -> Losses:
            (on_real, of_real), (on_fake, guesses) = self.discriminate_both(real, fakes.images)
            terms = {
                "d_loss": self.discriminator_loss(on_real, on_fake),
                "q_loss": information_loss(guesses),
                # Only for the log: it passes no gradient.
                "information_bound": ops.stop_gradient(sum(self.information(guesses, codes))),
            }
            if s.invariance and s.categories:
                uniform = draws.uniform(s.seed, self.step, "warp", rows, warping.DRAWS)
                _, of_warped = self.discriminate(warping.warped(real, uniform))
                terms["invariance_loss"] = -s.invariance * self.agreement(of_real, of_warped)
            return terms

        def generator_terms(fake: Tensor) -> Losses:
            logits, guesses = self.discriminate(fake)
            return {"g_loss": self.generator_loss(logits), "code_loss": information_loss(guesses)}

        losses = self.update_discriminator(discriminator_terms, real)
        return losses | self.update_generator(generator_terms, fakes)
