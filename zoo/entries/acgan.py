"""The auxiliary-classifier GAN (Odena, Olah and Shlens, 2017)."""

from dataclasses import dataclass
from typing import Any, Literal

import keras
from keras import ops

from zoo.layers import SpectralDense, dcgan
from zoo.settings import number
from zoo.training.class_gan import ClassGAN, DCGANSettings
from zoo.training.model import Losses, Tensor
from zoo.training.networks import call_network


@dataclass(frozen=True)
class ACSettings(DCGANSettings):
    conditioning: Literal["norm", "concat"] = "concat"
    class_weight: float = number(1.0, 0)  # of the class terms; lower gives more varied pictures


@keras.saving.register_keras_serializable("zoo")
class ACGAN(ClassGAN):
    """The discriminator never gets the label. One head tells real from fake, one names the class.

    Both networks gain when a fake is classified as asked, which gives clear classes at some cost
    in variety.

    Your own `discriminator` takes an image and returns `[source_logit, class_logits]`.

    Example:
        gan = zoo.ACGAN(num_classes=10, image_shape=(28, 28, 1))
        gan.compile()
        gan.fit(images, labels, epochs=5)
    """

    Settings = ACSettings
    settings: ACSettings

    def build_discriminator(self) -> keras.Model:
        image = keras.Input(self.image_shape, name="image")
        features = dcgan.features(image, self.settings.discriminator_width)
        source_logit = SpectralDense(1, name="source")(features)
        class_logits = SpectralDense(self.num_classes, name="classes")(features)
        return keras.Model(image, [source_logit, class_logits], name="discriminator")

    def check_discriminator(self, network: keras.Model, image: Tensor, label: Tensor) -> None:
        heads = call_network(network, {"image": image})
        if not isinstance(heads, list) or [h.shape[-1] for h in heads] != [1, self.num_classes]:
            raise ValueError(f"it must return one source logit and {self.num_classes} class logits")

    def class_loss(self, class_logits: Tensor, labels: Tensor) -> Tensor:
        """-E[log P(class = y | x)], weighted."""
        log_p = ops.sum(ops.one_hot(labels, self.num_classes) * ops.log_softmax(class_logits), -1)
        return -self.settings.class_weight * ops.mean(log_p)

    def train_step(self, data: Any) -> Losses:
        real, labels = self.read_batch(data)
        fakes = self.make_fakes(label=labels)

        def discriminator_terms() -> Losses:
            on_real, on_fake = self.discriminate_both(real, fakes.images)
            (real_source, real_classes), (fake_source, fake_classes) = on_real, on_fake
            return {
                "d_loss": self.discriminator_loss(real_source, fake_source),
                "d_class_loss": self.class_loss(real_classes, labels)
                + self.class_loss(fake_classes, labels),
            }

        def generator_terms(fake: Tensor) -> Losses:
            source, classes = self.discriminate(fake)
            return {
                "g_loss": self.generator_loss(source),
                "g_class_loss": self.class_loss(classes, labels),
            }

        losses = self.update_discriminator(discriminator_terms, real)
        return losses | self.update_generator(generator_terms, fakes)
