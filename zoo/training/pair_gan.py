"""The base of the entries whose condition is a picture of the image's own size."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import keras
import numpy as np
from keras import ops

from zoo.conditions.base import Inputs, Sides
from zoo.conditions.picture import HELD_SAMPLES, PictureCondition
from zoo.errors import InputError
from zoo.imaging.drawings import looks_reversed
from zoo.limits import check_image_shape
from zoo.sampling import noise_source
from zoo.settings import number
from zoo.training import draws, pairs
from zoo.training.backend import backend
from zoo.training.checks import check_images, dtype_name, explained
from zoo.training.feature_gan import FeatureGAN, FeatureSettings, Seen
from zoo.training.model import Losses, Tensor
from zoo.training.networks import building, call_network


@dataclass(frozen=True)
class PairSettings(FeatureSettings):
    augment: tuple[Literal["color"], ...] = ("color",)  # a shift would part image from condition
    width: int = number(16, 2, 256)  # channels of the layers next to the image
    discriminator_width: int = number(16, 2, 256)
    crop: float = number(0.875, 0.25, 1)  # the share of each side that a step sees
    flip: bool = True
    perceptual: float = number(4, 0)  # weight of the distance to the target in ImageNet features
    critic_size: int = number(0, 0, 320)
    style: bool = False  # the first four numbers of the noise set the light and the colour


class PairGAN(FeatureGAN):
    Settings: ClassVar[type[PairSettings]] = PairSettings
    settings: PairSettings
    condition: PictureCondition

    def __init__(
        self,
        image_shape: Sequence[int],
        condition: Callable[[Sides], PictureCondition],
        *,
        generator: keras.Model | None = None,
        discriminator: keras.Model | None = None,
        samples: Sequence[str] = (),
        **options: Any,
    ) -> None:
        super().__init__({"generator": generator, "discriminator": discriminator}, **options)
        self.image_shape = check_image_shape(image_shape)
        self.condition = condition(self.image_shape[:2]).with_card_samples(samples)
        given = self.condition.test_inputs(1)
        example = {"noise": np.zeros((1, self.noise_dim), np.float32), **given}
        takes = f"{self.condition.input_name}] and return"
        if generator is not None:
            with explained(f"The generator must take [noise, {takes} an image"):
                if (made := tuple(call_network(generator, example).shape[1:])) != self.image_shape:
                    raise ValueError(f"image_shape is {self.image_shape}, but it makes {made}")
        if discriminator is not None:
            with explained(f"The discriminator must take [image, {takes} logits"):
                call_network(discriminator, {"image": ops.zeros((1, *self.image_shape)), **given})
        with building(self.dtype_policy):
            generator = self.build_generator() if generator is None else generator
            discriminator = self.build_discriminator() if discriminator is None else discriminator
        self.wrong_classes = self.add_state("wrong_classes")  # batches with one out of range
        self.style_moments = self.add_state("style_moments", 2, pairs.STYLE_DIM)
        self.adopt(generator, discriminator, example)

    def wants_features(self) -> bool:
        return bool(self.settings.critic or self.settings.perceptual)

    # The parts of a `train_step`.

    def read_batch(self, data: Any) -> tuple[Seen, Tensor]:
        """The real images and their conditions, cropped and flipped alike."""
        images, given, _ = keras.utils.unpack_x_y_sample_weight(data)
        self.check_batch(images, given)
        images = self.scaled_images(images)
        given = ops.reshape(given, (-1, *self.condition.blank().shape))
        rows, settings = ops.shape(images)[0], self.settings
        uniform = draws.uniform(settings.seed, self.step, "crop", rows, 3)
        sides = pairs.crop_sides(self.image_shape[:2], settings.crop, self.generator)
        images, given = pairs.crop_and_flip([images, given], sides, settings.flip, uniform)

        levels = self.condition.levels
        wrong = ops.any(ops.cast(given, "int32") // levels != 0)
        count = backend.sum_over_replicas(ops.cast(wrong, "float32"))
        self.wrong_classes.assign(self.wrong_classes + count)
        # A compiled step cannot raise, so a bad class trips the NaN guard, which then names it.
        images = images + ops.where(wrong, math.nan, 0.0)
        return self.as_seen(images, "real"), self.condition.scaled(given, ops.cast)

    def augment(self, images: Tensor, purpose: str) -> Tensor:
        return super().augment(images, "pair")  # a fake is changed just as its target is

    def styled_noise(self, real: Tensor) -> Tensor:
        """Noise whose first numbers, with the setting `style`, describe the target's colours.

        Asked for one target whatever its noise, a generator learns to ignore that. SPADE's paper
        encodes the target with a network; four statistics do as much for light and colour.
        """
        noise = self.draw_noise(ops.shape(real)[0])
        if not self.settings.style or self.noise_dim < pairs.STYLE_DIM:
            return noise
        style = pairs.standardised(pairs.style_of(real), self.style_moments, self.step)
        own, rest = ops.split(noise, [pairs.STYLE_DIM], axis=1)
        return ops.concatenate([0.95 * style + 0.3 * own, rest], axis=1)

    def feature_terms(self, real: Seen, fake: Seen) -> Losses:
        """The generator's losses in the ImageNet network's features."""
        terms, settings = self.fooling_terms(fake), self.settings
        if settings.perceptual and real.features:
            distance = self.mean_distance(fake.features, real.features)
            terms["perceptual_loss"] = settings.perceptual * distance
        return terms

    @staticmethod
    def mean_distance(made: list[Tensor], wanted: list[Tensor]) -> Tensor:
        """L1, averaged over pairs of maps."""
        gaps = [
            ops.mean(ops.abs(a - ops.stop_gradient(b))) for a, b in zip(made, wanted, strict=True)
        ]
        return sum(gaps) / len(gaps) if gaps else ops.zeros(())

    # Around the steps.

    def check_batch(self, images: Any, conditions: Any) -> None:
        name, row = self.condition.input_name, self.condition.blank()
        if conditions is None:
            raise InputError(f"Training takes images and a {name} for each, but got only images.")
        check_images("Images", images, self.image_shape)
        is_map = row.ndim == 2 and "int" in dtype_name(conditions)
        check_images(f"Each {name}", conditions, np.atleast_3d(row).shape, is_map)

    def check_arrays(self, images: np.ndarray, conditions: np.ndarray) -> None:
        self.condition.check_range(conditions)

    def meet_batch(self, images: np.ndarray, conditions: np.ndarray) -> None:
        chosen = np.random.RandomState(0).permutation(len(images))[:HELD_SAMPLES]
        rows = conditions[chosen].reshape(-1, *self.condition.blank().shape)
        self.condition.check_range(rows)
        self.condition = self.condition.with_samples(rows.astype(np.uint8))
        if rows.ndim == 4 and looks_reversed(rows, images[chosen].reshape(-1, *self.image_shape)):
            warnings.warn(
                "fit takes the images to make first, and their inputs second. These look like "
                "drawings first and photos second, so the model will learn to draw.",
                stacklevel=2,
            )

    def forget_progress(self) -> None:
        super().forget_progress()
        self.wrong_classes.assign(0)

    def check_conditions_seen(self) -> None:
        if self.wrong_classes.numpy():
            raise InputError(
                f"The data holds a class that is out of range: they go from 0 to "
                f"{self.condition.levels - 1}. The model is back at its last good state."
            )

    def typical_inputs(self) -> Iterator[Inputs]:
        source, batch = noise_source(0), 4 if math.prod(self.image_shape[:2]) > 2**14 else 16
        inputs = (
            self.condition.sample_inputs if self.condition.samples else self.condition.test_inputs
        )
        ((name, rows),) = inputs(HELD_SAMPLES).items()
        # Each batch takes from all over the samples, which may be sorted by scene.
        for some in rows.reshape(batch, -1, *rows.shape[1:]).swapaxes(0, 1):
            yield {"noise": source.randn(batch, self.noise_dim).astype(np.float32), name: some}
