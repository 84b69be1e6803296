"""The projection discriminator (Miyato and Koyama, 2018)."""

from typing import Any

import keras

from zoo.layers import LabelVector, dcgan
from zoo.training.attribute_gan import AttributeGAN
from zoo.training.model import Losses, Tensor


@keras.saving.register_keras_serializable("zoo")
class ProjectionGAN(AttributeGAN):
    """D(x, y) = psi(phi(x)) + embed(y) . phi(x), with spectral norm on every layer.

    The label takes part in the decision between real and fake, and is no task of its own, so the
    generator is not pushed towards stereotypes. Start with this entry.

    Your own `discriminator` takes `[image, label]` and returns one logit.

    Example:
        gan = zoo.ProjectionGAN(num_classes=10, image_shape=(28, 28, 1))
        gan.compile()
        gan.fit(images, labels, epochs=5)
        sevens = gan.generate([7, 7], seed=0)

        gan = zoo.ProjectionGAN(attributes={"bold": bool, "slant": (-1, 1)})
        gan.fit(images, {"bold": is_bold, "slant": slants}, epochs=5)
        leaning = gan.generate([{"bold": True, "slant": 0.3}])
    """

    def build_discriminator(self) -> keras.Model:
        image, label = keras.Input(self.image_shape, name="image"), self.label_input()
        phi = dcgan.features(image, self.settings.discriminator_width)
        logit = dcgan.projection(phi, LabelVector(self.num_classes)(label))
        return keras.Model({"image": image, "label": label}, logit, name="discriminator")

    def train_step(self, data: Any) -> Losses:
        real, labels = self.read_batch(data)
        # The batch's own labels, so that fakes follow the real frequencies and combinations.
        fakes = self.make_fakes(label=labels)

        def discriminator_terms() -> Losses:
            real_logits, fake_logits = self.discriminate_both(real, fakes.images, label=labels)
            d_loss = self.discriminator_loss(real_logits, fake_logits)
            return {"d_loss": d_loss} | self.mismatch_terms(real, labels, real_logits)

        def generator_terms(fake: Tensor) -> Losses:
            return {"g_loss": self.generator_loss(self.discriminate(fake, label=labels))}

        losses = self.update_discriminator(discriminator_terms, real)
        return losses | self.update_generator(generator_terms, fakes)
