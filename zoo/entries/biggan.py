"""BigGAN (Brock, Donahue and Simonyan, 2019)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import keras
from keras import layers, ops

from zoo.layers import LabelEmbedding, SpectralDense, dcgan, residual
from zoo.layers.blocks import leaky
from zoo.layers.critic import feature_critic
from zoo.settings import number
from zoo.training.class_gan import ClassGAN
from zoo.training.feature_gan import FeatureGAN, FeatureSettings, Seen
from zoo.training.model import Losses

PAPER = {
    "noise_dim": 128,
    "width": 256,
    "discriminator_width": 256,
    "embedding_dim": 128,
    "learning_rate": 5e-5,
    "discriminator_learning_rate": 2e-4,
    "warm_up": 0,
    "critic": 0,
}


@dataclass(frozen=True)
class BigGANSettings(FeatureSettings):
    width: int = number(48, 1, 256)
    discriminator_width: int = number(32, 1, 256)
    embedding_dim: int = number(32, 1, 1024)
    attention: bool = False  # in both networks, at 16x16
    paper: bool = False  # the networks that its authors use on CIFAR-10

    @staticmethod
    def implied_by(given: Mapping[str, Any]) -> Mapping[str, Any]:
        return PAPER if given.get("paper") is True else {}


@keras.saving.register_keras_serializable("zoo")
class BigGAN(ClassGAN, FeatureGAN):
    """Residual networks, in which the class and the noise reach every resolution.

    One shared embedding of the class, joined with a slice of the noise, gives the scales and shifts
    of each block's batch norms. The discriminator is a projection, with spectral norm.

    Your own `discriminator` takes `[image, label]` and returns one logit.

    Example:
        gan = zoo.BigGAN(num_classes=10, image_shape=(32, 32, 3), attention=True)
        gan.fit(images, labels, epochs=5)
        typical_ships = gan.generate([8, 8], seed=0, truncation=0.7)
    """

    Settings = BigGANSettings
    settings: BigGANSettings

    def build_generator(self) -> keras.Model:
        s = self.settings
        noise, label = keras.Input((s.noise_dim,), name="noise"), self.label_input()
        shared = LabelEmbedding(self.num_classes, s.embedding_dim, 0.5, name="embedding")(label)
        network = residual.paper_generator if s.paper else residual.slim_generator
        image = network(noise, shared, self.image_shape, s.width, s.attention)
        return keras.Model({"noise": noise, "label": label}, image, name="generator")

    def build_discriminator(self) -> keras.Model:
        s = self.settings
        image, label = keras.Input(self.image_shape, name="image"), self.label_input()
        network = residual.paper_features if s.paper else residual.slim_features
        maps = network(image, s.discriminator_width, s.attention)
        if s.paper:
            phi = ops.sum(maps, axis=(1, 2))
        else:
            phi = leaky(SpectralDense(maps.shape[-1], name="features")(layers.Flatten()(maps)))
        logit = dcgan.projection(phi, ops.one_hot(label, self.num_classes))
        return keras.Model({"image": image, "label": label}, logit, name="discriminator")

    def build_critic(self) -> keras.Model:
        return feature_critic(self.num_classes)

    def train_step(self, data: Any) -> Losses:
        real, labels = self.read_batch(data)
        fakes = self.make_fakes(label=labels)
        classes = ops.one_hot(labels[:, None], self.num_classes)

        def discriminator_terms() -> Losses:
            logits = self.discriminate_both(real.augmented, fakes.images.augmented, label=labels)
            d_loss = self.discriminator_loss(*logits)
            return {"d_loss": d_loss} | self.critic_terms(real, fakes.images, classes)

        def generator_terms(fake: Seen) -> Losses:
            g_loss = self.generator_loss(self.discriminate(fake.augmented, label=labels))
            return {"g_loss": g_loss} | self.fooling_terms(fake, classes)

        losses = self.update_discriminator(discriminator_terms, real.image)
        return losses | self.update_generator(generator_terms, fakes)
