"""An exported file against Keras, on the same inputs."""

from typing import Any

import numpy as np

from zoo.conditions.base import Inputs, count_of
from zoo.errors import InputError
from zoo.evaluation.pixels import ssim

TOLERANCE = 0.5  # grey levels, so that float32 pictures differ by one at most after rounding
# A quantised file past either of these has visibly other pictures.
MOST_MEAN_ERROR, LEAST_SSIM = 5.0, 0.9


def compare(model: Any, run: Any, inputs: Inputs, format: str, precision: str) -> dict[str, Any]:
    """The figures for the card, or an error that gives them."""
    made, wanted = (127.5 * (runner(inputs) + 1) for runner in (run, model.run_generator))
    errors, likeness = np.abs(made - wanted), float(ssim(made, wanted).mean())
    largest, mean = float(errors.max()), float(errors.mean())
    if precision == "float32" and not largest <= TOLERANCE:
        raise InputError(
            f"The {format} file differs from Keras by {largest:.1f} grey levels, so it was not "
            "written. The generator must have finite weights, and draw no random numbers itself."
        )
    if not (mean <= MOST_MEAN_ERROR and likeness >= LEAST_SSIM):
        raise InputError(
            f"In {precision} the pictures lose too much, so the file was not written. They differ "
            f"from Keras' by {mean:.1f} grey levels on average (the limit is {MOST_MEAN_ERROR:g}), "
            f"with an SSIM of {likeness:.3f} (at least {LEAST_SSIM}). Choose a higher precision."
        )
    return {
        "compared_images": count_of(inputs),
        "mean_error_in_grey_levels": round(mean, 5),
        "largest_error_in_grey_levels": round(largest, 5),
        "ssim": round(likeness, 5),
    }
