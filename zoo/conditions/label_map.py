"""A label map as the condition: a class for each pixel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image, ImageOps

from zoo.conditions.base import Inputs
from zoo.conditions.legend import Legend
from zoo.conditions.picture import PictureCondition
from zoo.errors import InputError, listing
from zoo.imaging.decoding import Picture, read_stored
from zoo.limits import check_source_size


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelMapCondition(PictureCondition):
    """Turns index, palette and colour maps into the generator's `label_map`, at its size."""

    kind = "label_map"
    input_name = "label_map"
    samples_are = "grey PNG data URLs, whose grey levels are the input as it is"
    legend: Legend

    def read(self, picture: Picture) -> np.ndarray:
        return self._resampled(picture, Image.Image.resize)

    def fit(self, picture: Picture) -> np.ndarray:
        return self._resampled(picture, ImageOps.fit)

    def _resampled(self, picture: Picture, scale: Callable[..., Image.Image]) -> np.ndarray:
        image = read_stored(picture)
        check_source_size("It", image.height, image.width)
        labels = Image.fromarray(self.legend.labels(image))
        return np.asarray(scale(labels, self.sides[::-1], Image.Resampling.NEAREST))

    def checked_array(self, array: np.ndarray) -> np.ndarray:
        has_numbers = array.dtype.kind in "iub" and array.shape[2:] in ((), (1,))
        has_colours = array.dtype == np.uint8 and array.shape[2:] in ((3,), (4,))
        if array.ndim < 2 or not (has_numbers or has_colours):
            raise InputError(
                "A map must be integers of shape (height, width), or uint8 colours of shape "
                f"(height, width, 3), not {array.dtype} of shape {array.shape}."
            )
        check_source_size("It", *array.shape[:2])
        if array.dtype != np.uint8:
            array = array.astype(np.int64).clip(-(2**31), 2**31 - 1).astype(np.int32)
        return np.atleast_3d(array)

    @property
    def levels(self) -> int:
        return len(self.legend.names)

    def scaled(self, rows: Any, cast: Callable[[Any, str], Any]) -> Any:
        return cast(rows, "int32")

    def as_picture(self, row: np.ndarray) -> Picture:
        return np.array(self.legend.numbers, np.int32)[row][..., None]

    def pictures(self, inputs: Inputs) -> np.ndarray:
        return self.legend.paint(inputs[self.input_name])

    def blank(self) -> np.ndarray:
        return np.zeros(self.sides, np.uint8)

    def trained_on(self, data: Self) -> Self:
        own, theirs = self.legend.names, data.legend.names
        if own not in (theirs, tuple(map(str, range(len(theirs))))):
            raise InputError(f"Give the model these class_names, in this order: {listing(theirs)}.")
        return data

    def arguments(self) -> dict[str, Any]:
        return self.legend.arguments()

    def card(self) -> dict[str, Any]:
        summary = f"from a map of {listing(self.legend.names, 4)}"
        return {"summary": summary, **self.arguments(), **super().card()}

    def card_inputs(self) -> dict[str, Any]:
        spec = {"shape": [1, *self.sides], "dtype": "int32"}
        meaning = {"range": [0, len(self.legend.names) - 1], "values": "positions in class_names"}
        return {self.input_name: spec | meaning}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        legend = Legend.of(part["class_names"], part["class_numbers"], part["class_colours"])
        return cls(sides=tuple(part["sides"]), legend=legend).with_card_samples(part["samples"])
