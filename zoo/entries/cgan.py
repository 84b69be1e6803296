"""The conditional GAN by concatenation (Mirza and Osindero, 2014)."""

from dataclasses import dataclass
from typing import Any, Literal

import keras

from zoo.layers import LabelEmbedding, LabelMaps, LabelVector, SpectralDense, dcgan
from zoo.training.attribute_gan import AttributeGAN, AttributeSettings
from zoo.training.model import Losses, Tensor

MOST_MAPS = 32  # each map costs as much as an image channel


@dataclass(frozen=True)
class ConcatSettings(AttributeSettings):
    conditioning: Literal["norm", "concat"] = "concat"
    join: Literal["input", "hidden"] = "input"  # where the discriminator gets the label maps


@keras.saving.register_keras_serializable("zoo")
class ConcatGAN(AttributeGAN):
    """The generator joins the label to its noise, the discriminator stacks it on the image.

    Class k fills map k with ones, and an attribute fills a map with its value. Past 32 maps, they
    hold a learned embedding instead. With `join="hidden"` they are stacked on the first layer's
    features.

    Your own `discriminator` takes `[image, label]` and returns one logit.

    Example:
        gan = zoo.ConcatGAN(num_classes=10, image_shape=(28, 28, 1), join="hidden")
        gan.compile()
        gan.fit(images, labels, epochs=5)
    """

    Settings = ConcatSettings
    settings: ConcatSettings

    def build_discriminator(self) -> keras.Model:
        image, label = keras.Input(self.image_shape, name="image"), self.label_input()
        if self.num_classes <= MOST_MAPS:
            y = LabelVector(self.num_classes)(label)
        else:
            y = LabelEmbedding(self.num_classes, MOST_MAPS, stddev=0.2, name="embedding")(label)
        stack, width = LabelMaps(name="label_maps"), self.settings.discriminator_width
        if self.settings.join == "input":
            features = dcgan.features(stack(image, y), width)
        else:
            features = dcgan.features(image, width, lambda x: stack(x, y))
        logit = SpectralDense(1, name="logit")(features)
        return keras.Model({"image": image, "label": label}, logit, name="discriminator")

    def train_step(self, data: Any) -> Losses:
        """max_D E[log D(x, y)] + E[log(1 - D(G(z, y), y))], then max_G E[log D(G(z, y), y)]."""
        x, y = self.read_batch(data)
        fakes = self.make_fakes(label=y)

        def discriminator_terms() -> Losses:
            on_real, on_fake = self.discriminate_both(x, fakes.images, label=y)
            d_loss = self.discriminator_loss(on_real, on_fake)
            return {"d_loss": d_loss} | self.mismatch_terms(x, y, on_real)

        def generator_terms(fake: Tensor) -> Losses:
            return {"g_loss": self.generator_loss(self.discriminate(fake, label=y))}

        losses = self.update_discriminator(discriminator_terms, x)
        return losses | self.update_generator(generator_terms, fakes)
