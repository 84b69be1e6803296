"""The base of an entry that trains on images alone, and draws its own codes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from zoo.conditions import Inputs
from zoo.conditions.codes import CodeCondition
from zoo.limits import check_image_shape
from zoo.sampling import noise_source
from zoo.settings import number
from zoo.training import draws
from zoo.training.checks import check_images
from zoo.training.gan import GAN, GANSettings
from zoo.training.model import Tensor
from zoo.training.networks import building


@dataclass(frozen=True)
class CodeSettings(GANSettings):
    categories: tuple[int, ...] = number((10,), 2, 1000)  # the size of each categorical code
    continuous: int = number(2, 0, 64)  # how many continuous codes there are


class CodeGAN(GAN):
    Settings: ClassVar[type[CodeSettings]] = CodeSettings
    settings: CodeSettings
    condition: CodeCondition

    def __init__(
        self,
        image_shape: Sequence[int] = (28, 28, 1),
        *,
        code_names: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__({}, **options)
        self.image_shape = check_image_shape(image_shape)
        self.condition = CodeCondition.of(
            self.settings.categories, self.settings.continuous, code_names
        )
        with building(self.dtype_policy):
            networks = self.build_generator(), self.build_discriminator()
        self.adopt(*networks, {})

    def read_batch(self, data: Any) -> Tensor:
        """Real images from -1 to 1, augmented. Labels that come with them are not read."""
        images = keras.utils.unpack_x_y_sample_weight(data)[0]
        self.check_batch(images, None)
        return self.as_seen(self.scaled_images(images), "real")

    def draw_codes(self, rows: Tensor) -> Tensor:
        """Each category is as likely as any other, and continuous codes are uniform."""
        sizes, count = self.settings.categories, self.settings.continuous
        uniform = draws.uniform(
            self.settings.seed, self.step, "codes", rows, len(sizes) + count + 1
        )
        parts = [ops.one_hot(ops.cast(uniform[:, i] * n, "int32"), n) for i, n in enumerate(sizes)]
        parts += [2 * uniform[:, -count:] - 1] if count else []
        return ops.concatenate(parts or [0 * uniform], axis=1)

    def check_batch(self, images: Any, conditions: Any) -> None:
        check_images("Images", images, self.image_shape)

    def typical_inputs(self) -> Iterator[Inputs]:
        count = np.clip(2**22 // math.prod(self.image_shape[:2]), 256, 2048) // 64 * 64
        source, codes = noise_source(1), self.condition.sample_inputs(count)["codes"]
        for some in codes.reshape(-1, 64, self.condition.width):
            yield {"noise": source.randn(64, self.noise_dim).astype(np.float32), "codes": some}
