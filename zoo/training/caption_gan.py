"""The base of an entry whose condition is a sentence, or a user's embedding of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import keras
import numpy as np
from keras import ops

from zoo.conditions import Inputs
from zoo.conditions.embedding import EmbeddingCondition
from zoo.conditions.text import TextCondition, caption_lists
from zoo.conditions.words import vocabulary_of
from zoo.editing import Blender
from zoo.errors import InputError
from zoo.layers import text
from zoo.limits import check_image_shape
from zoo.sampling import noise_source
from zoo.settings import number
from zoo.training import draws
from zoo.training.checks import check_images, dtype_name
from zoo.training.feature_gan import FeatureGAN, FeatureSettings, Seen
from zoo.training.model import Tensor
from zoo.training.networks import array_function, building


@dataclass(frozen=True)
class CaptionSettings(FeatureSettings):
    text_dim: int = number(64, 2, 1024)  # length of the encoder's vectors
    flip: bool = False  # mirror half of the images, if no caption says left or right


class Captions(NamedTuple):
    """One for each image of a batch."""

    own: Tensor
    next_is_wrong: Tensor  # whether the next image's can serve as a wrong one for this image


class CaptionGAN(FeatureGAN):
    """The generator is `text_encoder` followed by `painter`, which the subclass builds."""

    Settings: ClassVar[type[CaptionSettings]] = CaptionSettings
    settings: CaptionSettings
    condition: TextCondition | EmbeddingCondition

    def __init__(
        self,
        captions: Any = None,
        image_shape: Sequence[int] = (64, 64, 3),
        *,
        vocabulary: Sequence[str] | None = None,
        embedding_dim: int | None = None,
        samples: Sequence[Any] = (),
        **options: Any,
    ) -> None:
        super().__init__({}, **options)
        if sum(x is not None for x in (captions, vocabulary, embedding_dim)) != 1:
            raise InputError("Give one of captions, vocabulary and embedding_dim.")
        if captions is not None:
            vocabulary = vocabulary_of(one for some in caption_lists(captions) for one in some)
        if embedding_dim is None:
            self.condition = TextCondition(tuple(vocabulary or ())).with_samples(samples)
        else:
            self.condition = EmbeddingCondition(embedding_dim).with_samples(samples)
        self.image_shape = check_image_shape(image_shape)
        with building(self.dtype_policy):
            self.image_encoder = text.image_encoder(self.image_shape, self.settings.text_dim)
            networks = self.build_generator(), self.build_discriminator()
        self.adopt(*networks, {})

    def build_painter(self) -> keras.Model:
        """From `noise` and `text`, a vector, to an image."""
        raise NotImplementedError

    def build_generator(self) -> keras.Model:
        encoder = text.text_encoder(self.condition, self.settings.text_dim)
        noise, name = keras.Input((self.noise_dim,), name="noise"), self.condition.input_name
        given = keras.Input(encoder.input.shape[1:], dtype=encoder.input.dtype, name=name)
        image = self.build_painter()({"noise": noise, "text": encoder(given)})
        return keras.Model({"noise": noise, name: given}, image, name="generator")

    @property
    def text_encoder(self) -> keras.Model:
        return self.generator.get_layer("text_encoder")

    @property
    def painter(self) -> keras.Model:
        return self.generator.get_layer("painter")

    def partners(self) -> dict[str, keras.Model]:
        return super().partners() | {"image_encoder": self.image_encoder}

    def discriminator_variables(self) -> list[Any]:
        """The encoder learns from real pairs alone, in the discriminator's half of the step."""
        return [*super().discriminator_variables(), *self.text_encoder.trainable_variables]

    def read_batch(self, data: Any) -> tuple[Seen, Captions]:
        """The real images, and one of each one's captions."""
        images, every, _ = keras.utils.unpack_x_y_sample_weight(data)
        self.check_batch(images, every)
        images = self.scaled_images(images)
        every = every[:, None] if len(every.shape) == 2 else every
        uniform = draws.uniform(self.settings.seed, self.step, "caption", ops.shape(images)[0], 2)
        count = ops.shape(every)[1]
        chosen = ops.minimum(
            ops.cast(uniform[:, 0] * ops.cast(count, "float32"), "int32"), count - 1
        )
        own = ops.take_along_axis(every, chosen[:, None, None], axis=1)

        # The next image may be this one again, or have a caption that this one has too.
        is_twin = ops.all(images == ops.roll(images, -1, 0), axis=(1, 2, 3))
        is_shared = ops.any(ops.all(every == ops.roll(own, -1, 0), axis=2), axis=1)
        if self.settings.flip:
            images = ops.where(uniform[:, 1, None, None, None] < 0.5, ops.flip(images, 2), images)
        is_wrong = ops.logical_not(ops.logical_or(is_twin, is_shared))
        return self.as_seen(images, "real"), Captions(own[:, 0], is_wrong)

    def as_arrays(self, conditions: Any) -> np.ndarray:
        return self.condition.training_rows(conditions)

    def check_batch(self, images: Any, conditions: Any) -> None:
        check_images("Images", images, self.image_shape)
        spec = self.condition.card_inputs()[self.condition.input_name]
        shape = () if conditions is None else tuple(conditions.shape[1:])
        if shape[-1:] != (spec["shape"][1],) or dtype_name(conditions)[:3] != spec["dtype"][:3]:
            raise InputError(
                "Training takes images and their captions: as lists for an array of images, and "
                "in a dataset as `model.condition.training_rows(captions)` gives them."
            )

    def meet_batch(self, images: np.ndarray, conditions: np.ndarray) -> None:
        first = conditions.reshape(len(conditions), -1, conditions.shape[-1])[:, 0]
        chosen = np.random.RandomState(0).permutation(len(first))[:1000]
        self.condition = self.condition.with_sample_rows(first[chosen])

    def typical_inputs(self) -> Iterator[Inputs]:
        source, condition = noise_source(0), self.condition
        inputs = condition.sample_inputs if condition.samples else condition.test_inputs
        ((name, rows),) = inputs(512).items()
        for some in source.permutation(rows).reshape(8, 64, -1):
            yield {"noise": source.randn(64, self.noise_dim).astype(np.float32), name: some}

    def blender(self, inputs: Inputs) -> Blender:
        """Captions mix as their vectors do, just as in training."""
        encoder, painter = map(self.ema_generator.get_layer, ("text_encoder", "painter"))
        vectors = {"text": array_function(encoder)(inputs)}
        return Blender(vectors, array_function(painter))
