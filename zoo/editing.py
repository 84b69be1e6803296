"""Walks, directions and projection in the latent space, for any model. NumPy only."""

import math
from collections.abc import Callable, Iterator
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoo.conditions.base import Inputs, count_of
from zoo.errors import InputError
from zoo.files import PathLike
from zoo.limits import check_array_bytes
from zoo.sampling import Sampler, batches_of, noise_source, to_pixels

MAX_FRAMES = 1000
REACH = 3  # deviations, to each side of a sweep
PROBED_PIXELS = 2**22  # in all the images that directions are found from


class Blender(NamedTuple):
    """Conditions as vectors that can be mixed, and the generator that takes those."""

    vectors: Inputs
    run: Callable[[Inputs], np.ndarray]


class Editor(Sampler):
    def blender(self, inputs: Inputs) -> Blender:
        if any(rows.ndim > 2 for rows in inputs.values()):
            raise InputError("There is no way from one picture to another. Walk between seeds.")
        if any(rows.dtype.kind != "f" for rows in inputs.values()):
            raise InputError(
                "An exported file takes only whole classes and words. Walk between seeds, or use "
                "the Keras model."
            )
        return Blender(inputs, self.run_generator)

    def find_noise(self, images: np.ndarray, inputs: Inputs) -> np.ndarray:
        """For one batch of images from -1 to 1."""
        raise InputError("An exported file cannot project an image. Use the Keras model.")

    def walk(self, conditions: Any, seeds: Any = 0, frames: int = 8) -> np.ndarray:
        """Pictures that change smoothly from stop to stop, as uint8 of shape (N, H, W, C).

        A stop is what `generate([condition], seed=seed)` draws.

        Args:
            conditions, seeds: one of each for every stop, or one for all stops.
            frames: pictures from one stop to the next. N is `frames * (stops - 1) + 1`.

        Example:
            zoo.load("projection-mnist").walk([3, 8])
            zoo.load("projection-mnist").walk(7, seeds=[0, 1, 2])
        """
        _check_count("frames", frames, MAX_FRAMES)
        inputs = self.condition.encode(conditions)
        seeds = np.ravel(seeds).tolist()
        counts = count_of(inputs), len(seeds)
        if (stops := max(counts)) < 2 or not set(counts) <= {1, stops}:
            raise InputError(
                "A walk needs several conditions, several seeds, or as many of both. There are "
                f"{counts[0]:,} and {counts[1]:,}."
            )
        shape = self.condition.made_shape(inputs, self.image_shape)
        times = np.arange(frames * (stops - 1) + 1) / frames
        check_array_bytes(f"{len(times):,} images", len(times) * math.prod(shape))
        noise = np.stack([noise_source(seed).randn(self.noise_dim) for seed in seeds])
        # Halfway along a straight line, noise would be shorter than any that training drew.
        lengths = _between(_lengths(noise), times)
        noise = _between(noise, times)
        noise = noise * lengths / np.maximum(_lengths(noise), 1e-9)
        if counts[0] == 1:
            return self._drawn(inputs, noise)
        vectors, run = self.blender(inputs)
        mixed = {"noise": noise} | {name: _between(rows, times) for name, rows in vectors.items()}
        return np.concatenate([to_pixels(run(batch)) for batch in batches_of(mixed, shape)])

    def directions(self, count: int = 6) -> np.ndarray:
        """The ways to move the noise that change a picture most, found with no labels.

        They are the leading eigenvectors of J'J, where J is the generator's Jacobian, averaged over
        some conditions and noises. Returns unit rows of shape (count, noise_dim), strongest first.

        Example:
            model = zoo.load("projection-mnist")
            edited = model.generate([7], noise=model.project(image, 7) + 2 * model.directions()[0])
        """
        _check_count("count", count, self.noise_dim)
        height, width, _ = self.image_shape
        places = int(np.clip(PROBED_PIXELS // (height * width * self.noise_dim), 2, 32))
        inputs, thin = self.condition.sample_inputs(places), math.ceil(max(height, width) / 64)
        steps, gram = np.eye(self.noise_dim + 1, self.noise_dim, -1), 0.0
        for i, noise in enumerate(noise_source(0).randn(places, self.noise_dim)):
            parts = self._batches({name: x[i : i + 1] for name, x in inputs.items()}, noise + steps)
            images = np.concatenate([part[:, ::thin, ::thin].astype(float) for part in parts])
            jacobian = (images[1:] - images[0]).reshape(self.noise_dim, -1)
            gram += jacobian @ jacobian.T
        found = np.linalg.eigh(gram).eigenvectors.T[::-1][:count]
        return np.asarray(found * np.sign(np.sum(found**3, axis=1, keepdims=True)), np.float32)

    def sweep(self, condition: Any, directions: Any, seed: int = 0, frames: int = 7) -> np.ndarray:
        """One picture moved along each direction, from -3 to 3: (directions, frames, H, W, C).

        Example:
            model = zoo.load("projection-fashion")
            rows = model.sweep("sneaker", model.directions(4))
        """
        _check_count("frames", frames, MAX_FRAMES)
        inputs, rows = self.condition.encode(condition), np.atleast_2d(directions)
        if count_of(inputs) != 1:
            raise InputError(f"A sweep takes one condition, not {count_of(inputs):,}.")
        if rows.shape[1:] != (self.noise_dim,) or not len(rows):
            raise InputError(f"Directions have the shape (N, {self.noise_dim}), not {rows.shape}.")
        moves = rows[:, None] * np.linspace(-REACH, REACH, frames)[:, None]
        images = self._drawn(inputs, noise_source(seed).randn(self.noise_dim) + np.vstack(moves))
        return images.reshape(len(rows), frames, *images.shape[1:])

    def project(self, images: Any, conditions: Any) -> np.ndarray:
        """The noise with which `generate` comes closest to each image, of shape (N, noise_dim).

        Args:
            images: paths, PIL images or uint8 arrays. They are fitted to the model's size.
            conditions: what each image shows, or one for all.

        Example:
            noise = zoo.load("projection-mnist").project(["seven.png"], 7)
        """
        return self._projected(images, conditions)["noise"]

    def redraw(self, images: Any, conditions: Any, to: Any) -> np.ndarray:
        """Each image in its own style, under another condition. The arguments are `project`'s.

        Args:
            to: a new condition for each image, or one for all; or several for a single image.
                Attributes that it does not name stay as they are.

        Example:
            threes = zoo.load("cvae-mnist").redraw(["seven.png"], 7, to=3)
        """
        found = self._projected(images, conditions)
        noise = found.pop("noise")
        changed = self.condition.changed(found, to)
        count = max(len(noise), count_of(changed))
        return self._drawn(changed, np.broadcast_to(noise, (count, self.noise_dim)))

    def top_up(
        self, out: PathLike, count: int, classes: Any = None, seed: int = 0, **options: Any
    ) -> Path:
        """Write `count` images of each class into a new folder, with a subfolder for each.

        Args:
            classes: by default, all.
            **options: `truncation`, as for `generate`.

        Example:
            zoo.load("projection-fashion", runtime="tflite").top_up("more", 1000, ["bag"])
        """
        from zoo.topping_up import top_up

        return top_up(self, Path(out).expanduser(), count, classes, seed, **options)

    def _projected(self, images: Any, conditions: Any) -> Inputs:
        from zoo.conditions.image import fitted_images

        inputs = self.condition.encode(conditions)
        shape = self.condition.made_shape(inputs, self.image_shape)
        pixels = fitted_images(images, shape)
        if not len(pixels) or count_of(inputs) not in (1, len(pixels)):
            raise InputError(
                f"There are {len(pixels):,} images and {count_of(inputs):,} conditions. Give a "
                "condition for each image, or one for all."
            )
        inputs, noise = _stretched(inputs, len(pixels)), []
        for batch in batches_of({"image": pixels, **inputs}, shape):
            noise.append(self.find_noise(batch.pop("image") / np.float32(127.5) - 1, batch))
        return inputs | {"noise": np.concatenate(noise)}

    def _batches(self, inputs: Inputs, noise: np.ndarray) -> Iterator[np.ndarray]:
        """`inputs` has a row for each noise, or one for all."""
        return self.generate_batches(_stretched(inputs, len(noise)), noise=noise)

    def _drawn(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        size = len(noise) * math.prod(self.condition.made_shape(inputs, self.image_shape))
        check_array_bytes(f"{len(noise):,} images", size)
        return np.concatenate(list(self._batches(inputs, noise)))


def _check_count(name: str, count: object, most: int) -> None:
    if not (isinstance(count, Integral) and 1 <= int(count) <= most):
        raise InputError(f"{name} must be an integer from 1 to {most:,}, not {count!r}.")


def _stretched(inputs: Inputs, count: int) -> Inputs:
    return {name: np.broadcast_to(x, (count, *x.shape[1:])) for name, x in inputs.items()}


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(rows, axis=1, keepdims=True))


def _between(stops: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Row `i` of `stops` at the time `i`, and straight lines between them."""
    columns = [np.interp(times, np.arange(len(stops)), column) for column in stops.T]
    return np.stack(columns, axis=1, dtype=np.float32)
