"""Finding image files and reading them as pixels. Pillow and NumPy only."""

import numpy as np
from PIL import Image


def to_image(pixels: np.ndarray) -> Image.Image:
    """From an array of shape (height, width, channels)."""
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
