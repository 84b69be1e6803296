"""The matching-aware text GAN (Reed et al., 2016)."""

from dataclasses import dataclass
from typing import Any, Literal

import keras
from keras import layers, ops

from zoo.layers import SpectralConv2D, SpectralDense, residual
from zoo.layers.blocks import leaky
from zoo.layers.critic import feature_critic
from zoo.layers.text import joint_embedding_loss
from zoo.settings import number
from zoo.training.caption_gan import CaptionGAN, CaptionSettings
from zoo.training.feature_gan import Seen
from zoo.training.model import Losses, Tensor


@dataclass(frozen=True)
class TextSettings(CaptionSettings):
    augment: tuple[Literal["color", "translation", "cutout"], ...] = ("translation", "cutout")
    width: int = number(24, 1, 256)
    discriminator_width: int = number(16, 1, 256)
    mismatched: bool = True  # the discriminator also sees real images with a wrong caption
    midpoints: float = number(0.25, 0, 1)  # further fakes between two captions, for each real


@keras.saving.register_keras_serializable("zoo")
class TextGAN(CaptionGAN):
    """The discriminator must refuse a real image with a wrong caption, as well as a fake.

    Otherwise it could judge by the image alone, and the generator would be free to ignore the text.

    Args:
        captions: those of the data, to take the vocabulary from; or give `vocabulary`.
        image_shape: (height, width, channels).
        vocabulary: the words that the model is to know.
        embedding_dim: in place of both, the length of your own sentence embeddings.
        **settings: the fields of `Settings`, and `dtype` for mixed precision.

    Example:
        gan = zoo.TextGAN(captions, image_shape=(64, 64, 3))
        gan.fit(images, captions, epochs=20)  # a sentence, or a list of them, for each image
        flower = gan.generate(["a yellow flower with thin petals"], seed=0)[0]
    """

    Settings = TextSettings
    settings: TextSettings

    def build_painter(self) -> keras.Model:
        noise = keras.Input((self.noise_dim,), name="noise")
        text = keras.Input((self.settings.text_dim,), name="text")
        image = residual.slim_generator(noise, text, self.image_shape, self.settings.width)
        return keras.Model({"noise": noise, "text": text}, image, name="painter")

    def build_discriminator(self) -> keras.Model:
        """A logit for each of two texts, so that the image's features serve for both."""
        image = keras.Input(self.image_shape, name="image")
        texts = keras.Input((2, self.settings.text_dim), name="texts")
        maps = residual.slim_features(image, self.settings.discriminator_width)
        # The text is stacked on every cell of the last map, under a 1x1 convolution.
        channels = maps.shape[-1]
        cells = layers.Reshape((1, -1, channels))(SpectralConv2D(channels, 1, name="cells")(maps))
        words = layers.Reshape((2, 1, channels))(SpectralDense(channels, name="words")(texts / 4))
        logits = SpectralDense(1, name="logit")(layers.Reshape((2, -1))(leaky(cells + words)))
        return keras.Model({"image": image, "texts": texts}, logits[..., 0], name="discriminator")

    def build_critic(self) -> keras.Model:
        return feature_critic(self.settings.text_dim)

    def train_step(self, data: Any) -> Losses:
        real, captions = self.read_batch(data)
        rows = ops.shape(real.image)[0]
        right = ops.cast(self.text_encoder(captions.own, training=True), "float32")
        wrong = ops.roll(right, -1, axis=0)
        # Midpoints have no image of their own, so only the generator trains on them.
        between = ((right + wrong) / 2)[: rows * round(100 * self.settings.midpoints) // 100]
        asked = ops.concatenate([right, between])
        fakes = self.make_fakes(text=asked)

        def matching_loss(on_real: Tensor, on_fake: Tensor) -> Tensor:
            """Real with its caption, against real with a wrong one and fake, half each."""
            matched, mismatched, made = on_real[..., 0], on_real[..., 1], on_fake[..., 0]
            counts = ops.reshape(captions.next_is_wrong, (-1, *[1] * (len(made.shape) - 1)))
            mismatched = ops.where(counts, mismatched, made) if self.settings.mismatched else made
            return sum(self.discriminator_loss(matched, other) for other in (mismatched, made)) / 2

        def discriminator_terms() -> Losses:
            fake = keras.tree.map_structure(lambda x: x[:rows], fakes.images)
            texts = ops.stack([right, wrong], axis=1)
            logits = self.discriminate_both(real.augmented, fake.augmented, texts=texts)
            critics = [matching_loss(*x) for x in self.criticise_both(real, fake, texts / 8)]
            # The encoder again, now for its gradient. Taking the value from `right` makes its
            # update wait for the first pass, which TensorFlow's optimiser would let it overtake.
            again = ops.cast(self.text_encoder(captions.own, training=True), "float32")
            encoded = right + (again - ops.stop_gradient(again))
            return {
                "d_loss": matching_loss(*logits),
                "encoder_loss": joint_embedding_loss(self.image_encoder(real.image), encoded),
            } | ({"d_critic_loss": sum(critics)} if critics else {})

        def generator_terms(fake: Seen) -> Losses:
            logits = self.discriminate(fake.augmented, texts=ops.stack([asked, asked], axis=1))
            g_loss = self.generator_loss(logits[:, 0])
            return {"g_loss": g_loss} | self.fooling_terms(fake, asked[:, None] / 8)

        losses = self.update_discriminator(discriminator_terms, real.image)
        return losses | self.update_generator(generator_terms, fakes)
