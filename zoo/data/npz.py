"""An `.npz` file with `images` and either `labels` (and `class_names`) or `conditions`."""

import functools
import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zoo.data.legend_file import Line
from zoo.data.source import Item, LabelledSource, NoClasses, Pair, PairSource, Source, file_stamp
from zoo.errors import InputError, listing
from zoo.limits import Shape, check_array_bytes, check_class_count

DAMAGED = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, ValueError)


class NpzFile(Source):
    partner: str  # the array that goes with the images
    takes_maps = False  # the conditions are class numbers, and may be any integers

    def __init__(self, path: Path, split: str | None) -> None:
        if split is not None:
            raise InputError(f"The split {split!r} was asked for, but {path} has no splits.")
        self.path, self.identity = path, str(path.resolve())

    def _names(self) -> list[str]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return [member.removesuffix(".npy") for member in archive.namelist()]
        except DAMAGED as error:
            raise self._damaged(error) from error

    def _header(self, name: str) -> tuple[tuple[int, ...], np.dtype] | None:
        """An array's shape and type, without unpacking it."""
        if name not in (names := self._names()):
            if name == "class_names":
                return None
            raise (NoClasses if name == "labels" else InputError)(
                f"{self.path} needs images and {self.partner}, but holds: {listing(names)}."
            )
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(f"{name}.npy") as file:
                np.lib.format.read_magic(file)
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        except (*DAMAGED, KeyError) as error:
            raise self._damaged(error) from error
        if dtype.hasobject:
            raise InputError(
                f"{self.path}: {name} holds Python objects, and reading those could run code. "
                "Save plain numbers or strings."
            )
        check_array_bytes(f"{self.path}: {name}", math.prod(shape) * dtype.itemsize)
        return shape, dtype

    def _array(self, name: str) -> np.ndarray:
        try:
            with np.load(self.path, allow_pickle=False) as arrays:
                return np.asarray(arrays[name])
        except DAMAGED as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.path} is cut off, damaged or no .npz file ({error}).")

    def _images_shape(self, name: str) -> tuple[int, ...]:
        shape, dtype = self._header(name) or ((), None)
        full = (*shape, 1) if len(shape) == 3 else shape
        is_map = name == "conditions" and self.takes_maps and np.dtype(dtype).kind in "iub"
        if (
            not (dtype == np.uint8 or is_map and full[3:] == (1,))
            or len(full) != 4
            or full[3] not in (1, 3, 4)
            or 0 in full
        ):
            raise InputError(
                f"{self.path}: {name} must be uint8 (0 to 255) of shape (N, height, width) or "
                f"(N, height, width, 1, 3 or 4 channels), not {dtype} of shape {shape}."
            )
        return full

    def _images(self, name: str) -> np.ndarray:
        return self._array(name).reshape(self._images_shape(name))

    def _image_shape(self, name: str) -> Shape:
        _, height, width, channels = self._images_shape(name)
        return height, width, min(channels, 3)

    def _class_names(self) -> list[str]:
        names = self._array("class_names").ravel().tolist() if self._header("class_names") else []
        return [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in names]

    def stamp(self) -> Iterator[object]:
        yield file_stamp(self.path)

    def about(self) -> dict[str, str]:
        return {"name": self.path.stem}

    def count(self) -> int:
        return self._images_shape("images")[0]


class NpzSource(NpzFile, LabelledSource):
    partner = "labels"

    @functools.cached_property
    def _labels(self) -> np.ndarray:
        shape, dtype = self._header("labels") or ((), np.dtype(float))
        if dtype.kind not in "iu" or shape not in ((self.count(),), (self.count(), 1)):
            raise InputError(
                f"{self.path}: labels must be integers of shape ({self.count()},), one for each "
                f"image, not {dtype} of shape {shape}."
            )
        return self._array("labels").ravel()

    def class_names(self) -> list[str]:
        low, high = int(self._labels.min()), int(self._labels.max())
        if not (names := self._class_names()):
            check_class_count(max(high, 0) + 1)
            names = [str(label) for label in range(max(high, 0) + 1)]
        if low < 0 or high >= len(names):
            raise InputError(
                f"{self.path}: the label {low if low < 0 else high} is out of range. Labels go "
                f"from 0 to {len(names) - 1}."
            )
        return names

    def shapes(self) -> set[Shape]:
        return {self._image_shape("images")}

    def items(self) -> Iterator[Item]:
        for label, image in zip(self._labels.tolist(), self._images("images"), strict=True):
            yield Item("", label, image)


class NpzImages(NpzSource):
    """The labels may be missing."""

    partner = "nothing else"

    @functools.cached_property
    def _labels(self) -> np.ndarray:
        return super()._labels if "labels" in self._names() else np.zeros(self.count(), int)

    def class_names(self) -> list[str]:
        return super().class_names() if "labels" in self._names() else [""]


class NpzPairs(NpzFile, PairSource):
    partner = "conditions"

    def shapes(self) -> Iterator[tuple[Shape, Shape]]:
        images, conditions = map(self._images_shape, ("images", "conditions"))
        if images[:3] != conditions[:3]:
            raise InputError(
                f"{self.path}: images and conditions must agree in count and size, but their "
                f"shapes are {images} and {conditions}."
            )
        yield self._image_shape("images"), self._image_shape("conditions")

    def items(self) -> Iterator[Pair]:
        inputs = self._images("conditions")
        rows = (x if x.dtype == np.uint8 else x.astype(np.int32) for x in inputs)
        return map(Pair, [""] * self.count(), self._images("images"), rows, strict=True)

    def legend(self) -> list[Line]:
        return [Line(name, None, None) for name in self._class_names()]


class NpzMaps(NpzPairs):
    takes_maps = True
