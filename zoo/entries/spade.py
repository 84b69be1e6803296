"""SPADE (Park et al., 2019): from a label map to a photo, in a style that the noise picks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
from keras import layers, ops

from zoo.conditions.classes import class_names_from
from zoo.conditions.label_map import LabelMapCondition
from zoo.conditions.legend import Legend
from zoo.layers import CropLike, OneHotMap, PadToMultiple, SpectralConv2D, SubPixel, patchgan
from zoo.layers.blocks import LEVELS, channels_at, conv, doubled, leaky, per_channel
from zoo.layers.normalisation import batch_norm
from zoo.settings import number
from zoo.training.feature_gan import Seen
from zoo.training.model import Losses, Tensor
from zoo.training.pair_gan import PairGAN, PairSettings


@dataclass(frozen=True)
class SPADESettings(PairSettings):
    style: bool = True
    feature_matching: float = number(2, 0)
    l1: float = number(10, 0)


@keras.saving.register_keras_serializable("zoo")
class SPADE(PairGAN):
    """At every resolution, the map sets each pixel's scale and shift after normalisation.

    Normalisation would wash out a map that came in only at the first layer. Two PatchGANs judge
    the result at two scales, and the generator also matches their features on the real photo.

    Args:
        num_classes: how many classes the maps have; or give `class_names`.
        image_shape: (height, width, channels) of the photos. Maps are resized to this.
        class_names: in the order of the labels.
        class_numbers: what index maps hold for each class; by default 0, 1, 2 and so on.
        class_colours: "#rrggbb" for each class, as colour maps show it.
        generator: your own Keras model, from `[noise, label_map]` to an image from -1 to 1.
        discriminator: your own Keras model, from `[image, label_map]` to a list of maps: those
            with one channel are logits, and the others features to match.
        **settings: the fields of `Settings`, and `dtype` for mixed precision.

    Example:
        gan = zoo.SPADE(class_names=["sky", "wall", "window"], image_shape=(256, 256, 3))
        gan.fit(photos, maps, epochs=20)  # maps are integers of shape (N, 256, 256)
        three_styles = gan.generate(["map.png"] * 3, seed=0)
    """

    Settings = SPADESettings
    settings: SPADESettings
    condition: LabelMapCondition

    def __init__(
        self,
        num_classes: int | None = None,
        image_shape: Sequence[int] = (256, 256, 3),
        *,
        class_names: Sequence[str] | None = None,
        class_numbers: Sequence[int] | None = None,
        class_colours: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        legend = Legend.of(class_names_from(num_classes, class_names), class_numbers, class_colours)
        super().__init__(
            image_shape, lambda sides: LabelMapCondition(sides=sides, legend=legend), **options
        )

    def _label_map(self) -> tuple[Tensor, Tensor]:
        labels = keras.Input((None, None), dtype="int32", name="label_map")
        return labels, OneHotMap(len(self.condition.legend.names), name="one_hot_map")(labels)

    def build_generator(self) -> keras.Model:
        noise, (labels, one_hot) = keras.Input((self.noise_dim,), name="noise"), self._label_map()
        style = leaky(layers.Dense(128, name="style")(noise))
        maps = [PadToMultiple(2**LEVELS)(one_hot)]
        for _ in range(LEVELS):
            maps.append(layers.AveragePooling2D(2)(maps[-1]))  # a thin sill still counts

        for level in range(LEVELS, 0, -1):
            channels = channels_at(level, self.settings.width)
            layout = leaky(conv(maps[level], min(channels, 48), f"layout_{level}"))
            if level == LEVELS:
                start = per_channel(layers.Dense(channels, name="start_noise")(noise))
                x = layers.Add()([conv(maps[level], channels, "start_map"), start])
            else:
                x = doubled(x, channels, f"up_{level}")
            branch = _spade_conv(x, layout, style, f"first_{level}")
            if level > 2:  # the two largest levels can afford only half a residual block
                branch = layers.Add()([x, _spade_conv(branch, layout, style, f"second_{level}")])
            x = branch
        image = CropLike()(
            ops.tanh(SubPixel(self.image_shape[2], name="pixels")(leaky(x))), one_hot
        )
        return keras.Model({"noise": noise, "label_map": labels}, image, name="generator")

    def build_discriminator(self) -> keras.Model:
        image = x = keras.Input((None, None, self.image_shape[2]), name="image")
        labels, classes = self._label_map()
        outputs, width = [], self.settings.discriminator_width
        for scale in ("full", "half"):
            x = x if scale == "full" else layers.AveragePooling2D(2, padding="same")(x)
            # A convolution of the stacked pair is the sum of one on each. The map's can be small.
            classes = layers.AveragePooling2D(2, padding="same")(classes)
            on_image = SpectralConv2D(width, 4, 2, name=f"{scale}_1")(x)
            on_map = SpectralConv2D(width, 1, name=f"{scale}_map")(classes)
            outputs += patchgan.patch_layers(layers.Add()([on_image, on_map]), scale)
        return keras.Model({"image": image, "label_map": labels}, outputs, name="discriminator")

    def train_step(self, data: Any) -> Losses:
        real, labels = self.read_batch(data)
        fakes = self.make_fakes(self.styled_noise(real.image), label_map=labels)

        def discriminator_terms() -> Losses:
            both = self.discriminate_both(real.augmented, fakes.images.augmented, label_map=labels)
            on_real, on_fake = (_logits_and_features(outputs)[0] for outputs in both)
            d_loss = sum(map(self.discriminator_loss, on_real, on_fake, strict=True)) / len(on_real)
            return {"d_loss": d_loss} | self.critic_terms(real, fakes.images)

        def generator_terms(fake: Seen) -> Losses:
            (logits, made), (_, wanted) = (
                _logits_and_features(self.discriminate(seen.augmented, label_map=labels))
                for seen in (fake, real)
            )
            return {
                "g_loss": sum(map(self.generator_loss, logits)) / len(logits),
                "matching_loss": self.settings.feature_matching * self.mean_distance(made, wanted),
                "l1_loss": self.settings.l1 * self.mean_distance([fake.image], [real.image]),
            } | self.feature_terms(real, fake)

        losses = self.update_discriminator(discriminator_terms, real.image)
        return losses | self.update_generator(generator_terms, fakes)


def _spade_conv(x: Tensor, layout: Tensor, style: Tensor, name: str) -> Tensor:
    """conv(leaky(gamma * norm(x) + beta)), where gamma and beta are maps made from the layout."""
    channels, small = x.shape[-1], keras.initializers.RandomNormal(stddev=0.1)
    gain = layers.Dense(channels, kernel_initializer="zeros", name=f"{name}_style")(style)
    gamma = conv(layout, channels, f"{name}_gamma", size=1, kernel_initializer=small)
    # From 0 to 2. Unbounded scales compound over the layers, and burn rare classes out.
    gamma = 2 * ops.sigmoid(layers.Add()([gamma, per_channel(gain)]))
    beta = conv(layout, channels, f"{name}_beta", size=1)
    normalised = batch_norm(center=False, scale=False, name=f"{name}_norm")(x)
    return conv(leaky(layers.Add()([layers.Multiply()([gamma, normalised]), beta])), channels, name)


def _logits_and_features(outputs: Any) -> tuple[list[Tensor], list[Tensor]]:
    maps = keras.tree.flatten(outputs)
    return [x for x in maps if x.shape[-1] == 1], [x for x in maps if x.shape[-1] > 1]
