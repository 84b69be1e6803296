"""Measures between two sets of feature vectors. NumPy only."""

import numpy as np


def frechet_distance(a: np.ndarray, b: np.ndarray) -> float:
    """|mean_a - mean_b|^2 + tr(C_a + C_b - 2 (C_a C_b)^(1/2)).

    With C = R'R, the root's trace is the sum of the singular values of R_a R_b'. That needs no
    matrix square root, and stays finite for few or constant samples.
    """

    def moments(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = x.astype(np.float64)
        return x.mean(0), np.linalg.qr(x - x.mean(0), mode="r") / np.sqrt(max(len(x) - 1, 1))

    (mean_a, root_a), (mean_b, root_b) = moments(a), moments(b)
    cross = np.linalg.svd(root_a @ root_b.T, compute_uv=False).sum()
    squares = sum(np.square(x).sum() for x in (mean_a - mean_b, root_a, root_b))
    return max(0.0, float(squares - 2 * cross))


def kernel_distance(a: np.ndarray, b: np.ndarray) -> float:
    """KID (Binkowski et al., 2018): the unbiased squared MMD, with a cubic kernel."""

    def mean_kernel(x: np.ndarray, y: np.ndarray | None = None) -> float:
        kernel = (x.astype(np.float64) @ (x if y is None else y).T / x.shape[1] + 1) ** 3
        return float(kernel[~np.eye(len(x), dtype=bool)].mean() if y is None else kernel.mean())

    return mean_kernel(a) + mean_kernel(b) - 2 * mean_kernel(a, b)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distances = a @ (-2 * b.T)
    distances += np.square(a).sum(1)[:, None]
    distances += np.square(b).sum(1)
    return np.maximum(distances, 0, out=distances)


def kth_distance(a: np.ndarray, b: np.ndarray, k: int) -> np.ndarray:
    """From each row of `a`, the distance to its k-th nearest in `b`, counting from 0."""
    parts = []
    for start in range(0, len(a), 512):
        squares = squared_distances(a[start : start + 512], b)
        parts.append(np.partition(squares, k, axis=1)[:, k].copy() if k else squares.min(1))
    return np.sqrt(np.concatenate(parts))


def neighbourhoods(real: np.ndarray, k: int = 5) -> np.ndarray:
    """The distance from each real sample to its k-th nearest other one."""
    return kth_distance(real, real, min(k, len(real) - 1))


def covered(real: np.ndarray, radii: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """Whether each real sample has a fake in its neighbourhood (Naeem et al., 2020).

    More fakes cover more, so the larger side is thinned to the size of the smaller.
    """
    count = min(len(real), len(fake))
    if len(real) > 1.25 * count:
        real = real[np.arange(count) * len(real) // count]
        radii = neighbourhoods(real)
    fake = fake[np.arange(count) * len(fake) // count]
    return np.asarray(kth_distance(real, fake, 0) <= radii)


def variety(samples: np.ndarray) -> float:
    """The typical distance from a sample to its nearest other: about 0 if they repeat."""
    centred = samples.astype(np.float64) - samples.mean(0)
    return float(np.median(neighbourhoods(centred, k=1)))
