"""Finds samples that are copies of training images."""

import functools
import math
from typing import NamedTuple

import numpy as np

from zoo.data import Dataset
from zoo.evaluation.metrics import squared_distances, variety

COPY_RATIO = 0.5
COLLAPSED_VARIETY = 0.25


class Nearest(NamedTuple):
    indices: np.ndarray  # of each sample's nearest training image
    ratio: np.ndarray  # their distance, over that from the training image to its nearest other

    @property
    def is_copy(self) -> np.ndarray:
        return self.ratio < COPY_RATIO


def thumbnails(images: np.ndarray) -> np.ndarray:
    """Rows of pixels from -1 to 1, averaged down to 32 a side at most."""
    count, height, width, channels = images.shape
    factor = math.ceil(max(height, width) / 32)
    if factor > 1:
        rows, columns = height // factor, width // factor
        blocks = images[:, : rows * factor, : columns * factor]
        # One axis at a time, since NumPy is slow over a short last one.
        strips = blocks.reshape(count, rows, factor, -1).sum(2, dtype=np.uint32)
        sums = strips.reshape(count, rows, columns, factor, channels)
        images = functools.reduce(np.add, np.moveaxis(sums, 3, 0)) / factor**2
    return images.reshape(count, -1).astype(np.float32) / np.float32(127.5) - 1


def variety_beside(samples: np.ndarray, real: np.ndarray) -> float:
    """How far samples lie from each other, as a share of the same among real images."""
    wanted = variety(thumbnails(real))
    return variety(thumbnails(samples)) / wanted if wanted > 1e-3 else 1.0


def nearest_training_images(samples: np.ndarray, data: Dataset) -> Nearest:
    """A new picture lies about as far from a training image as other training images do."""
    index, distance = _search(thumbnails(samples), data, skip_equal=False)
    _, spacing = _search(thumbnails(data.images(index)), data, skip_equal=True)
    return Nearest(index, np.where(np.isfinite(spacing), distance / spacing, np.inf))


def _search(queries: np.ndarray, data: Dataset, skip_equal: bool) -> tuple[np.ndarray, np.ndarray]:
    training, start = data.training, 0
    best, least = np.full(len(queries), training[0]), np.full(len(queries), np.inf)
    for chunk in data.chunks(training):
        squares = squared_distances(queries, thumbnails(chunk)) / queries.shape[1]
        if skip_equal:  # the image itself, and its duplicates: within one grey level
            squares[squares < 127.5**-2] = np.inf
        nearest = squares.min(1)
        closer = nearest < least
        best[closer], least[closer] = training[start + squares.argmin(1)[closer]], nearest[closer]
        start += len(chunk)
    return best, np.sqrt(least)
