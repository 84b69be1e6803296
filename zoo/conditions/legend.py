"""The classes of a label map: each has a name, a number and a colour."""

import colorsys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image, ImageColor

from zoo.errors import InputError, listing
from zoo.limits import MAX_MAP_CLASSES


@dataclass(frozen=True)
class Legend:
    """A class's label is its position here. `numbers` are what index maps hold in its place."""

    names: tuple[str, ...]
    numbers: tuple[int, ...]
    colours: tuple[int, ...]  # 0xRRGGBB

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        numbers: Sequence[int] | None = None,
        colours: Sequence[str] | None = None,
    ) -> Self:
        """By default the numbers count from 0, and the colours are made up."""
        if not 1 <= len(names) <= MAX_MAP_CLASSES:
            raise InputError(f"A map has from 1 to {MAX_MAP_CLASSES} classes, not {len(names):,}.")
        legend = cls(
            tuple(map(str, names)),
            tuple(map(int, range(len(names)) if numbers is None else numbers)),
            tuple(map(_made_up, range(len(names))) if colours is None else map(_parse, colours)),
        )
        for what, values in (("number", legend.numbers), ("colour", legend.colours)):
            if not len(values) == len(set(values)) == len(names):
                raise InputError(f"Each of the {len(names)} classes needs a {what} of its own.")
        return legend

    def arguments(self) -> dict[str, Any]:
        return {
            "class_names": list(self.names),
            "class_numbers": list(self.numbers),
            "class_colours": list(map(as_hex, self.colours)),
        }

    def paint(self, labels: np.ndarray) -> np.ndarray:
        table = np.array(self.colours)[:, None] >> (16, 8, 0) & 255
        return np.asarray(table.astype(np.uint8)[labels])

    def from_numbers(self, numbers: np.ndarray) -> np.ndarray:
        labels, strange = _look_up(numbers, self.numbers)
        if strange:
            raise InputError(
                f"Unknown class {listing(strange, 8)} in the map. The classes are: "
                f"{self._listed(map(str, self.numbers))}."
            )
        return labels

    def labels(self, image: Image.Image) -> np.ndarray:
        """The label of each pixel of a grey, palette or colour map.

        Colours come first, since an editor that saves a palette image numbers it as it likes.
        """
        colours = stored_colours(image)
        if colours is None or (image.mode == "1" and {1, 255} & set(self.numbers) == {1}):
            return self.from_numbers(np.asarray(image).astype(np.int64))
        by_colour, strange = _look_up(colours, self.colours)
        if (numbers := stored_numbers(image, colours)) is not None:
            by_number, strange_numbers = _look_up(numbers, self.numbers)
            if image.mode != "P" and not strange_numbers:
                return by_number
            known = np.isin(colours, self.colours) & (colours != 0)
            if strange and (
                image.mode != "P" or np.array_equal(by_colour[known], by_number[known])
            ):
                return self.from_numbers(numbers)
        if strange:
            cause = "JPEG blurs colours: save maps as PNG. " if image.format == "JPEG" else ""
            raise InputError(
                f"Unknown colour {listing(map(as_hex, strange), 8)} in the map. {cause}Paint "
                f"without smoothing, in these: {self._listed(map(as_hex, self.colours))}."
            )
        return by_colour

    def _listed(self, keys: Iterable[str]) -> str:
        pairs = zip(keys, self.names, strict=True)
        return listing((key if key == name else f"{key} {name}" for key, name in pairs), 40)


def stored_colours(image: Image.Image) -> np.ndarray | None:
    """As 0xRRGGBB, with clear pixels black. None for a map of more than 8 bits."""
    if image.mode.startswith(("I", "F")):
        return None
    pixels = np.asarray(image.convert("RGBA"), np.int32)
    is_opaque = pixels[..., 3] > 0
    if is_opaque.any() and not is_opaque.all() and not pixels[is_opaque, :3].any():
        raise InputError("A map is black on clear, and clear counts as black. Paint in a colour.")
    return np.where(is_opaque, pixels[..., :3] @ np.array([1 << 16, 1 << 8, 1], np.int32), 0)


def stored_numbers(image: Image.Image, colours: np.ndarray | None) -> np.ndarray | None:
    """Grey levels, or else a palette's indices. None for a colour image.

    `colours` are the image's `stored_colours`.
    """
    if colours is None:
        return np.asarray(image).astype(np.int64)
    if np.array_equal(colours, (colours & 255) * 0x010101):
        return np.asarray(colours & 255)
    return np.asarray(image) if image.mode == "P" else None


def as_hex(colour: int) -> str:
    return f"#{colour:06x}"


def _parse(colour: str) -> int:
    try:
        red, green, blue, *_ = ImageColor.getrgb(colour)
    except ValueError, TypeError, AttributeError:
        raise InputError(f"A class's colour is written as #rrggbb, not {colour!r}.") from None
    return red << 16 | green << 8 | blue


def _made_up(label: int) -> int:
    """Hues a golden angle apart. None is grey, so none is mistaken for a number."""
    shade = colorsys.hsv_to_rgb((0.6 + label * 0.381966) % 1, 0.75, (0.55, 0.95, 0.75)[label % 3])
    return int.from_bytes(bytes(round(255 * part) for part in shade))


def _look_up(values: np.ndarray, keys: Sequence[int]) -> tuple[np.ndarray, list[int]]:
    """Each value's position among the keys, and the values that have none, commonest first."""
    order = np.argsort(keys)
    found = order[np.searchsorted(np.sort(keys), values).clip(max=len(keys) - 1)]
    strange, counts = np.unique(values[np.take(keys, found) != values], return_counts=True)
    return found.astype(np.uint8), strange[np.argsort(-counts, kind="stable")].tolist()
