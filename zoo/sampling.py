"""`generate`, shared by the Keras models and the exported files. NumPy only."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from zoo.conditions.base import Condition, Inputs, count_of
from zoo.errors import InputError
from zoo.limits import Shape, check_array_bytes, check_seed, rows_at_once


def noise_source(seed: int | None) -> np.random.RandomState:
    """Rows drawn from this depend only on the seed and their position.

    `RandomState` is the NumPy generator whose stream is frozen across versions.
    """
    if seed is not None:
        check_seed(seed)
    return np.random.RandomState(seed)


def check_truncation(truncation: object) -> None:
    is_bound = isinstance(truncation, Real) and 0 <= float(truncation) < math.inf
    if truncation is not None and not is_bound:
        raise InputError(f"truncation must be a number from 0 up, not {truncation!r}.")


def truncated(noise: np.ndarray, bound: float) -> np.ndarray:
    """Normal numbers become those of a normal that is cut off at -bound and bound.

    BigGAN draws again until a number fits. Keeping each one's quantile gives the same distribution,
    and a picture then changes smoothly with the bound.
    """
    points, shares = _normal_table()
    inside = np.interp(np.abs(noise), points, shares) * math.erf(bound / math.sqrt(2))
    return np.asarray(np.sign(noise) * np.interp(inside, shares, points), np.float32)


@functools.cache
def _normal_table() -> tuple[np.ndarray, np.ndarray]:
    """Bounds, and the share of normal numbers within each."""
    points = np.linspace(0, 7, 7001)
    return points, np.array([math.erf(x / math.sqrt(2)) for x in points])


def to_pixels(images: np.ndarray) -> np.ndarray:
    """From the generator's range, -1 to 1, to uint8."""
    levels = images * 127.5
    levels += 128
    return np.clip(levels, 0, 255, out=levels).astype(np.uint8)


def batches_of(inputs: Inputs, shape: Shape) -> Iterator[Inputs]:
    """As many rows at a time as suit images of that shape."""
    step = rows_at_once(shape)
    for start in range(0, count_of(inputs), step):
        yield {name: values[start : start + step] for name, values in inputs.items()}


def _with_noise(parts: Iterable[Inputs], noise: np.ndarray) -> Iterator[Inputs]:
    for part in parts:
        own, noise = np.split(noise, [count_of(part)])
        yield {**part, "noise": own}


class Sampler:
    """Anything that turns noise and conditions into images."""

    condition: Condition
    noise_dim: int
    image_shape: tuple[int, int, int]

    @property
    def training_data(self) -> dict[str, Any]:
        """What the card says of it."""
        return {}

    def check_sides(self, sides: tuple[int, int]) -> None:
        """Raise `InputError` if this cannot make images of that (height, width)."""

    def run_generator(self, inputs: Inputs) -> np.ndarray:
        """Float images, from -1 to 1, for a batch of named inputs."""
        raise NotImplementedError

    def generate(
        self,
        conditions: Any,
        seed: int | None = None,
        noise: Any = None,
        truncation: float | None = None,
        **codes: Any,
    ) -> np.ndarray:
        """Make one image for each condition, as uint8 of shape (N, height, width, channels).

        Args:
            conditions: what the entry takes: class names or indices; dicts of attributes;
                sentences; InfoGAN's categories; or pictures as paths, PIL images or arrays.
            seed: fixes the pictures. Image `i` gets the same noise in every runtime and at any
                batch size. Without one, each call gives new pictures.
            noise: your own noise of shape (N, noise_dim), in place of a seed.
            truncation: keep the noise within this many deviations of 0. Below about 2, the
                pictures get more typical and less varied.
            **codes: InfoGAN's continuous codes by name: one number, or one for each image.

        Example:
            images = zoo.load("projection-fashion").generate(["sneaker", "bag"], seed=0)
        """
        count, parts = self.condition.encode_parts(conditions, codes)
        first = next(parts)
        shape = (count, *self.condition.made_shape(first, self.image_shape))
        check_array_bytes(f"{count:,} images", math.prod(shape))
        parts = itertools.chain([first], parts)
        if noise is not None:
            if seed is not None:
                raise InputError("Give either seed or noise, not both.")
            parts = _with_noise(parts, self._checked_noise(noise, count))
        images, done = np.empty(shape, np.uint8), 0
        for batch in self.generate_stream(parts, seed, truncation):
            images[done : done + len(batch)] = batch
            done += len(batch)
        return images

    def generate_batches(
        self, inputs: Inputs, seed: int | None = None, noise: Any = None
    ) -> Iterator[np.ndarray]:
        """The images for encoded conditions, a batch at a time."""
        if noise is not None:
            inputs = {**inputs, "noise": self._checked_noise(noise, count_of(inputs))}
        return self.generate_stream([inputs], seed)

    def generate_stream(
        self, parts: Iterable[Inputs], seed: int | None, truncation: float | None = None
    ) -> Iterator[np.ndarray]:
        """The same for inputs that come in parts, each of its own size."""
        check_truncation(truncation)
        source = noise_source(seed)
        for inputs in parts:
            for batch in batches_of(inputs, self.condition.made_shape(inputs, self.image_shape)):
                if "noise" not in batch:
                    noise = source.randn(count_of(batch), self.noise_dim)
                    batch["noise"] = noise.astype(np.float32)
                if truncation is not None:
                    batch["noise"] = truncated(batch["noise"], truncation)
                yield to_pixels(self.run_generator(batch))

    def _checked_noise(self, noise: Any, count: int) -> np.ndarray:
        noise = np.asarray(noise)
        if noise.shape != (count, self.noise_dim) or noise.dtype.kind != "f":
            raise InputError(
                f"noise must be floats of shape {(count, self.noise_dim)}, a row for each "
                f"condition, not {noise.dtype} of shape {noise.shape}."
            )
        if not np.isfinite(noise).all():
            raise InputError("noise must be finite, but it holds NaN or infinity.")
        return noise.astype(np.float32)
