"""Random changes of shape that leave a picture what it is: it leans, stretches, moves and bends."""

from typing import Any

import numpy as np
from keras import ops

Tensor = Any
# The most that a point moves by each part, where the picture spans -1 to 1.
AFFINE, SHIFT, BEND = 0.25, 0.1, 0.12
KNOTS = np.linspace(-0.75, 0.75, 4)
DRAWS = 2 * (3 + len(KNOTS) ** 2)  # uniform numbers for one image


def _motions(height: int, width: int) -> np.ndarray:
    """A row for each way to move the pixels along one axis."""
    y, x = (side.ravel() for side in np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j])
    bumps = [BEND * np.exp(-8 * ((y - a) ** 2 + (x - b) ** 2)) for a in KNOTS for b in KNOTS]
    return np.array([AFFINE * y, AFFINE * x, np.full_like(x, SHIFT), *bumps], np.float32)


def warped(images: Tensor, draws: Tensor) -> Tensor:
    """Resampled bilinearly, with the border repeated. Draws of 0.5 change nothing."""
    _, height, width, channels = images.shape
    motions, places = _motions(height, width), np.indices((height, width), np.float32)
    y, x = (
        ops.clip(place.ravel() + ops.matmul(half - 0.5, motions) * (side - 1), 0, side - 1.001)
        for place, half, side in zip(places, ops.split(draws, 2, 1), (height, width), strict=True)
    )
    first = ops.arange(ops.shape(images)[0], dtype="int32")[:, None] * height * width
    corner = first + ops.cast(ops.floor(y) * width + ops.floor(x), "int32")
    pixels = ops.reshape(images, (-1, channels))
    a, b, c, d = (ops.take(pixels, corner + step, axis=0) for step in (0, 1, width, width + 1))
    down, right = ((v - ops.floor(v))[..., None] for v in (y, x))
    upper, lower = a + right * (b - a), c + right * (d - c)
    return ops.reshape(upper + down * (lower - upper), (-1, height, width, channels))
