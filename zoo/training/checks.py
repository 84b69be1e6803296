"""Checks of the networks and batches that a user hands to an entry."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from zoo.errors import InputError


def dtype_name(array: Any) -> str:
    return str(getattr(array.dtype, "name", array.dtype))


def check_images(what: str, batch: Any, wanted: Sequence[int], any_integers: bool = False) -> None:
    """The channel axis of grey images may be left out, and a side may be not yet known."""
    if getattr(batch.shape, "rank", 0) is None:
        raise InputError(f"{what} must have a known shape. Give it with tf.ensure_shape.")
    shape, dtype = tuple(batch.shape[1:]), dtype_name(batch)
    known = (*shape, 1) if len(shape) == 2 else shape
    fits = len(known) == 3 and all(a in (None, b) for a, b in zip(known, wanted, strict=True))
    if not fits or not (dtype == "uint8" or any_integers):
        raise InputError(
            f"{what} must be uint8 (0 to 255), each of shape {tuple(wanted)}, not {dtype} of shape "
            f"{shape}."
        )


@contextlib.contextmanager
def explained(rule: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{rule}: {error}") from error
