"""Which layers int8 covers, in any format."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

AIM = 2  # grey levels
SMALL_DENSE, SMALL_LAYERS = 50_000, (0, 6_000, 25_000)  # weights


class Layer(NamedTuple):
    """A convolution or a dense layer.

    These hold the weights and do the work. Rounding between all the other ops as well doubles the
    error, gains little time, and ruins a one-hot.
    """

    name: str
    weights: int
    is_dense: bool


def quantise_most(
    layers: Iterable[Layer], attempt: Callable[[list[str]], np.ndarray], wanted: np.ndarray
) -> None:
    """Leave more layers in floats, until the mean error is at most `AIM`.

    `attempt` writes the file with the named layers in floats, and returns its images. The first to
    be spared are those whose rounding costs most and saves least: the last two, whose ranges are
    wide wherever the picture saturates, and small ones.
    """
    every = list(layers)
    first = {x for x in every if x.is_dense and x.weights < SMALL_DENSE}
    first |= {x for x in every[-2:] if x.weights < SMALL_LAYERS[-1]}
    largest = max(every, key=lambda x: x.weights, default=None)  # always int8
    lists = (
        tuple(x.name for x in every if x != largest and (x in first or x.weights < small))
        for small in SMALL_LAYERS
    )
    for names in dict.fromkeys(lists):
        if 127.5 * np.abs(attempt(list(names)) - wanted).mean() <= AIM:
            return
