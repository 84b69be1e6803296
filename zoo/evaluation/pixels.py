"""Measures between images and their targets, in pixels. NumPy only."""

import numpy as np


def compare(images: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A row for each uint8 image: L1 in grey levels, SSIM, and each side's `neighbour_steps`."""
    a, b = images.astype(np.float32), targets.astype(np.float32)
    l1 = np.abs(a - b).mean((1, 2, 3))
    return np.stack([l1, ssim(a, b), neighbour_steps(a), neighbour_steps(b)], axis=1)


def neighbour_steps(images: np.ndarray) -> np.ndarray:
    """The mean difference between neighbouring pixels: low in a blur, and high in noise."""
    across, down = (np.abs(np.diff(images, axis=axis)).mean((1, 2, 3)) for axis in (2, 1))
    return np.asarray((across + down) / 2)


def ssim(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Structural similarity (Wang et al., 2004), with a Gaussian window of 11 pixels."""
    a, b = (np.moveaxis(x, 3, 1).astype(np.float64) for x in (a, b))
    down, across = map(_window_matrix, a.shape[2:])
    mean_a, mean_b, squares, product = (down @ x @ across.T for x in (a, b, a * a + b * b, a * b))
    means, crossed = mean_a**2 + mean_b**2, 2 * mean_a * mean_b
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    local = (crossed + c1) * (2 * product - crossed + c2) / (means + c1) / (squares - means + c2)
    return np.asarray(local.mean((1, 2, 3)))


def _window_matrix(side: int) -> np.ndarray:
    """Each row holds the window at one of the places where it fits."""
    reach = min(5, (side - 1) // 2)
    offsets = np.arange(side) - np.arange(reach, side - reach)[:, None]
    weights = np.exp(-0.5 * (offsets / 1.5) ** 2) * (np.abs(offsets) <= reach)
    return np.asarray(weights / weights.sum(1, keepdims=True))
