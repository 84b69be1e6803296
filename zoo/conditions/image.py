"""An image as the condition. The result has its size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from zoo.conditions.base import Inputs, Sides
from zoo.conditions.picture import PictureCondition
from zoo.errors import InputError
from zoo.imaging import drawings
from zoo.imaging.decoding import Picture, fit, read_picture
from zoo.limits import Shape, check_source_size

CHANNEL_AXES = ((), (1,), (3,), (4,))


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageCondition(PictureCondition):
    """Turns paths, PIL images and uint8 arrays into the generator's `source`, from -1 to 1."""

    kind = "image"
    input_name = "source"
    samples_are = "PNG data URLs, whose pixels go through the input's from_uint8"
    channels: int

    def __post_init__(self) -> None:
        if self.channels not in (1, 3):
            raise InputError(f"An input has 1 or 3 channels, not {self.channels!r}.")

    def read(self, picture: Picture) -> np.ndarray:
        image = read_picture(picture)
        check_source_size("It", image.height, image.width)
        return np.atleast_3d(np.asarray(drawings.on_paper(image, self.channels)))

    def fit(self, picture: Picture) -> np.ndarray:
        return drawings.fit(read_picture(picture), (*self.sides, self.channels))

    def checked_array(self, array: np.ndarray) -> np.ndarray:
        if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in CHANNEL_AXES:
            raise InputError(
                "An image must be uint8 (0 to 255) of shape (height, width) or (height, width, "
                f"1, 3 or 4 channels), not {array.dtype} of shape {array.shape}."
            )
        check_source_size("It", *array.shape[:2])
        return np.atleast_3d(array)

    def scaled(self, rows: Any, cast: Callable[[Any, str], Any]) -> Any:
        return cast(rows, "float32") / 127.5 - 1

    def made_sides(self, sides: Sides) -> Sides:
        check_source_size("An input", *sides)
        return sides

    def made_shape(self, inputs: Inputs, usual: Shape) -> Shape:
        _, height, width, _ = inputs[self.input_name].shape
        return height, width, usual[2]

    def pictures(self, inputs: Inputs) -> np.ndarray:
        return np.round((inputs[self.input_name] + 1) * 127.5).astype(np.uint8)

    def blank(self) -> np.ndarray:
        return np.full((*self.sides, self.channels), 255, np.uint8)

    def trained_on(self, data: Self) -> Self:
        return data  # data is read with the model's channels

    def arguments(self) -> dict[str, Any]:
        return {"source_channels": self.channels}

    def card(self) -> dict[str, Any]:
        summary = "from a colour image" if self.channels == 3 else "from a grey image"
        return {"summary": summary, "channels": self.channels, **super().card()}

    def card_inputs(self) -> dict[str, Any]:
        spec = {"shape": [1, *self.sides, self.channels], "dtype": "float32", "range": [-1, 1]}
        return {self.input_name: spec | {"from_uint8": "pixels / 127.5 - 1"}}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        condition = cls(sides=tuple(part["sides"]), channels=part["channels"])
        return condition.with_card_samples(part["samples"])


class _Photos(ImageCondition):
    def read(self, picture: Picture) -> np.ndarray:
        return fit(read_picture(picture, 2 * max(self.sides)), (*self.sides, self.channels))

    def made_sides(self, sides: Sides) -> Sides:
        return self.sides


def fitted_images(given: Any, shape: Shape) -> np.ndarray:
    """Paths, PIL images or arrays, scaled and cropped to that shape as training images are."""
    rows = list(_Photos(sides=shape[:2], channels=shape[2]).read_each(given))
    return np.array(rows, np.uint8).reshape(-1, *shape)
