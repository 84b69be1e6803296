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
    a, b = (np.moveaxis(x, 3, 1).astype(np.float32, order="C") for x in (a, b))
    down, across = map(_window_matrix, a.shape[2:])

    def moments(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The squared mean and the variance in each window."""
        centre = x.mean((2, 3), keepdims=True)  # keeps float32's rounding out of the variance
        mean, square = (down @ y @ across.T for y in (x - centre, (x - centre) ** 2))
        return (mean + centre) ** 2, square - mean**2

    # The paper's formula, in the sum and the difference of the two images.
    (mean_sum, variance_sum), (mean_gap, variance_gap) = moments(a + b), moments(a - b)
    c1, c2 = 2 * (0.01 * 255) ** 2, 2 * (0.03 * 255) ** 2
    light = (mean_sum - mean_gap + c1) / (mean_sum + mean_gap + c1)
    structure = (variance_sum - variance_gap + c2) / (variance_sum + variance_gap + c2)
    return np.asarray((light * structure).mean((1, 2, 3), np.float64))


def _window_matrix(side: int) -> np.ndarray:
    """Each row holds the window at one of the places where it fits."""
    reach = min(5, (side - 1) // 2)
    offsets = np.arange(side) - np.arange(reach, side - reach)[:, None]
    weights = np.exp(-0.5 * (offsets / 1.5) ** 2) * (np.abs(offsets) <= reach)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
