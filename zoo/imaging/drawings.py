"""Sketches and other drawings, which a photo's treatment would spoil."""

from typing import Any

import numpy as np
from PIL import Image, ImageChops

from zoo.imaging import decoding
from zoo.limits import Shape

INK = 48  # grey levels from the paper's
LEAST_PAPER = 0.7  # the share of a sketch that is background
THIN = 0.6  # the mean share of ink, in those shrunk pixels that have any


def on_paper(image: Image.Image, channels: int) -> Image.Image:
    """On white where it is clear. Strokes that are all white would vanish, so they turn black."""
    flat = decoding.on_white(image, channels)
    if image.has_transparency_data and np.asarray(flat).min() > 255 - INK:
        return ImageChops.invert(image.convert("RGBA").getchannel("A")).convert(flat.mode)
    return flat


def fit(image: Image.Image, shape: Shape) -> np.ndarray:
    """As `decoding.fit`, but thin lines keep their strength where averaging would fade them."""
    image = on_paper(image, shape[2])
    scale = min(image.height / shape[0], image.width / shape[1])
    if scale <= 1:
        return decoding.fit(image, shape)
    grey = image.convert("L")
    paper = int(np.argmax(grey.histogram()))
    ink = np.asarray(grey.point(lambda level: abs(level - paper) > INK))
    if not 0 < ink.mean() < 1 - LEAST_PAPER:
        return decoding.fit(image, shape)

    def pooled(how: np.ufunc, pixels: np.ndarray, **options: Any) -> np.ndarray:
        for axis, side in enumerate(shape[:2]):
            margin = (pixels.shape[axis] - side * scale) / 2
            edges = np.floor(margin + scale * np.arange(side + 1) + 0.5).astype(int)
            pixels = how.reduceat(pixels.take(range(edges[-1]), axis), edges[:-1], axis, **options)
        return pixels

    shares = pooled(np.add, ink, dtype=np.int32) / scale**2
    if not shares.any() or shares[shares > 0].mean() > max(THIN, 1.2 / scale):
        return decoding.fit(image, shape)
    return pooled(np.minimum if paper > 127 else np.maximum, np.asarray(image)).reshape(shape)


def flatness(pixels: np.ndarray) -> float:
    """The share of pixels that equal their right-hand neighbour, give or take JPEG's noise."""
    steps = np.abs(np.diff(pixels.astype(np.int16), axis=-2))
    return float(np.mean(steps.mean(-1) <= 2))


def looks_reversed(sources: np.ndarray, targets: np.ndarray) -> bool:
    """Whether the sources are photos and the targets drawings, which few people want."""
    drawn, photographed = flatness(targets), flatness(sources)
    return photographed < 0.7 and drawn > 0.55 and 1 - photographed > 1.5 * (1 - drawn)
