"""pix2pix (Isola et al., 2017): from an image to its counterpart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import keras
from keras import layers, ops

from zoo.conditions.image import ImageCondition
from zoo.layers import SpectralConv2D, patchgan, unet
from zoo.layers.blocks import leaky
from zoo.layers.normalisation import batch_norm
from zoo.settings import number
from zoo.training.feature_gan import Seen
from zoo.training.model import Losses, Tensor
from zoo.training.pair_gan import PairGAN, PairSettings

PAPER = {
    "width": 64,
    "discriminator_width": 64,
    "warm_up": 0,
    "l1": 100,
    "crop": 1,
    "noise_dim": 1536,
    "loss": "non_saturating",
    "learning_rate": 2e-4,
    "discriminator_learning_rate": 2e-4,
    "momentum": 0.5,
    "augment": (),
    "critic": 0,
    "perceptual": 0,
}


@dataclass(frozen=True)
class Pix2PixSettings(PairSettings):
    noise_dim: int = number(128, 1, 4096)
    l1: float = number(100, 0)
    paper: bool = False  # its networks of 54 and 2.8 million weights, and its way of training

    @staticmethod
    def implied_by(given: Mapping[str, Any]) -> Mapping[str, Any]:
        return PAPER if given.get("paper") is True else {}


@keras.saving.register_keras_serializable("zoo")
class Pix2Pix(PairGAN):
    """A U-Net, against a PatchGAN on the stacked pair and 100 times the L1 distance to the target.

    L1 gets the colours and shapes right, and the PatchGAN the fine detail. An input of any size
    gives an output of that size.

    Args:
        image_shape: (height, width, channels) of the targets in training.
        source_channels: 1 or 3, of the inputs.
        generator: your own Keras model, from `[noise, source]` to an image from -1 to 1.
        discriminator: your own Keras model, from `[image, source]` to a map of logits.
        **settings: the fields of `Settings`, and `dtype` for mixed precision.

    Example:
        gan = zoo.Pix2Pix(image_shape=(256, 256, 3), source_channels=1)
        gan.fit(photos, sketches, epochs=20)  # as for every entry: images, then their conditions
        photo = gan.generate(["sketch.png"], seed=0)[0]
    """

    Settings = Pix2PixSettings
    settings: Pix2PixSettings
    condition: ImageCondition

    def __init__(
        self, image_shape: Sequence[int] = (256, 256, 3), source_channels: int = 3, **options: Any
    ) -> None:
        super().__init__(
            image_shape,
            lambda sides: ImageCondition(sides=sides, channels=source_channels),
            **options,
        )

    def _picture(self, name: str, channels: int) -> Tensor:
        return keras.Input((None, None, channels), name=name)

    def build_generator(self) -> keras.Model:
        noise = keras.Input((self.noise_dim,), name="noise")
        source = self._picture("source", self.condition.channels)
        network = unet.paper_unet if self.settings.paper else unet.slim_unet
        image = network(source, noise, self.image_shape[2], self.settings.width)
        return keras.Model({"noise": noise, "source": source}, image, name="generator")

    def build_discriminator(self) -> keras.Model:
        image = self._picture("image", self.image_shape[2])
        source = self._picture("source", self.condition.channels)
        pair, width = layers.Concatenate()([image, source]), self.settings.discriminator_width
        if self.settings.paper:
            logits = _paper_patchgan(pair, width)
        else:
            first = SpectralConv2D(width, 4, 2, name="patch_1")(pair)
            logits = patchgan.patch_layers(first, "patch")[-1]
        return keras.Model({"image": image, "source": source}, logits, name="discriminator")

    def train_step(self, data: Any) -> Losses:
        real, source = self.read_batch(data)  # cropped and flipped together
        fakes = self.make_fakes(self.styled_noise(real.image), source=source)

        def discriminator_terms() -> Losses:
            logits = self.discriminate_both(real.augmented, fakes.images.augmented, source=source)
            d_loss = self.discriminator_loss(*logits)
            return {"d_loss": d_loss} | self.critic_terms(real, fakes.images)

        def generator_terms(fake: Seen) -> Losses:
            return {
                "g_loss": self.generator_loss(self.discriminate(fake.augmented, source=source)),
                "l1_loss": self.settings.l1 * ops.mean(ops.abs(fake.image - real.image)),
            } | self.feature_terms(real, fake)

        losses = self.update_discriminator(discriminator_terms, real.image)
        return losses | self.update_generator(generator_terms, fakes)


def _paper_patchgan(x: Tensor, width: int) -> Tensor:
    """C64-C128-C256-C512, with batch norm in place of spectral norm."""
    for layer, (channels, stride) in enumerate(((1, 2), (2, 2), (4, 2), (8, 1), (0, 1)), 1):
        has_norm, normal = 1 < layer < 5, keras.initializers.RandomNormal(stddev=0.02)
        options = {"use_bias": not has_norm, "kernel_initializer": normal, "name": f"patch_{layer}"}
        x = layers.Conv2D(channels * width or 1, 4, stride, "same", **options)(
            leaky(x) if layer > 1 else x
        )
        x = batch_norm(name=f"patch_{layer}_norm")(x) if has_norm else x
    return x
