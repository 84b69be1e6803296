"""What an image and a label map share as conditions: files, arrays, and a few kept samples."""

import base64
import dataclasses
import io
import itertools
import os
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image

from zoo.conditions.base import Condition, Inputs, Request, Sides, numbered
from zoo.errors import InputError, listing
from zoo.imaging import decoding, to_image
from zoo.imaging.decoding import Picture
from zoo.imaging.folders import walk
from zoo.limits import check_array_bytes, rows_at_once
from zoo.terminal import say

KEPT_SAMPLES = 6  # in a saved model and its card
HELD_SAMPLES = 32  # in memory while it trains, to measure batch-norm statistics on
PNG_PREFIX = "data:image/png;base64,"


@dataclass(frozen=True, eq=False, kw_only=True)
class PictureCondition(Condition):
    """A sample, like a row of the generator's input, is a uint8 array of the model's size."""

    samples_are: ClassVar[str]  # for the card's reader
    sides: Sides
    samples: Sequence[np.ndarray] = ()

    @abstractmethod
    def read(self, picture: Picture) -> np.ndarray:
        """One row of the generator's input."""

    @abstractmethod
    def fit(self, picture: Picture) -> np.ndarray:
        """The same, scaled to cover the model's size and cropped to it, as in training."""

    @abstractmethod
    def checked_array(self, array: np.ndarray) -> np.ndarray:
        """A user's array, as (height, width, channels)."""

    def made_sides(self, sides: Sides) -> Sides:
        """Those of the image made from a picture of these."""
        return self.sides

    @property
    def levels(self) -> int:
        """A row holds values below this."""
        return 256

    def check_range(self, rows: np.ndarray) -> None:
        if not 0 <= rows.min() <= rows.max() < self.levels:
            wrong = rows.min() if rows.min() < 0 else rows.max()
            raise InputError(f"Class {wrong} is out of range: they go from 0 to {self.levels - 1}.")

    @abstractmethod
    def scaled(self, rows: Any, cast: Callable[[Any, str], Any]) -> Any:
        """Rows as the generator takes them, with the `cast` of NumPy or of Keras."""

    def as_inputs(self, rows: np.ndarray) -> Inputs:
        return {self.input_name: self.scaled(rows, np.ndarray.astype)}

    def read_each(self, conditions: Any) -> Iterator[np.ndarray]:
        """One row at a time, all of one size."""
        sizes: dict[str, None] = {}
        for i, one in enumerate(_listed(conditions)):
            with decoding.reading_images():
                row = self._read_given(one, f"Input {i}")
            sizes[f"{row.shape[1]}x{row.shape[0]}"] = None
            if len(sizes) > 1:
                raise InputError(
                    f"One call returns one array, so its inputs must share a size, unlike these: "
                    f"{listing(sizes)}. Give them one at a time."
                )
            yield row

    def encode(self, conditions: Any) -> Inputs:
        rows = list(self.read_each(conditions))
        return self.as_inputs(np.stack(rows) if rows else self.blank()[None][:0])

    def encode_parts(
        self, conditions: Any, keywords: Mapping[str, Any]
    ) -> tuple[int, Iterator[Inputs]]:
        given = _listed(conditions)
        if keywords or not given:
            return super().encode_parts(given, keywords)
        rows = self.read_each(given)
        first = next(rows)
        parts = itertools.batched(
            itertools.chain([first], rows), rows_at_once(first.shape), strict=False
        )
        return len(given), (self.as_inputs(np.stack(part)) for part in parts)

    def _read_given(self, given: Any, name: str) -> np.ndarray:
        picture: Picture
        if isinstance(given, str | os.PathLike):
            picture, name = Path(given).expanduser(), str(given)
            self._file_sides(picture)
        elif isinstance(given, Image.Image):
            picture = given
        elif hasattr(given, "__array__"):
            picture = np.asarray(given)
        else:
            raise InputError(
                f"An input is a path, a PIL image or an array, not the {type(given).__name__} "
                f"{str(given)[:50]}. Give a list of those."
            )
        try:
            is_array = isinstance(picture, np.ndarray)
            return self.read(self.checked_array(np.asarray(picture)) if is_array else picture)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except decoding.UNREADABLE as error:
            raise InputError(f"{name} is cut off or damaged ({error}).") from error

    def _file_sides(self, path: Path) -> Sides:
        if shape := decoding.file_shape(path):
            return self.made_sides(shape[:2])
        if os.path.isdir(path):
            raise InputError(f"{path} is a folder. Give its files, or use `zoo generate`.")
        if not os.path.exists(path):
            raise InputError(f"There is no file {str(path)[:200]!r}. This model takes a picture.")
        raise InputError(f"{path} is no image. It may be {listing(decoding.FORMATS)}.")

    def request(self, words: Sequence[str], count: int) -> Request:
        with decoding.reading_images():
            named = [pair for word in words for pair in _files_at(Path(word).expanduser())]
            files = [path for _, path in named]
            sides = {self._file_sides(path) for path in files} or {self.sides}
        given = files or self.examples()
        stems = _distinct([name for name, _ in named]) or [f"sample-{i}" for i in range(len(given))]
        check_array_bytes(f"{len(given) * count:,} names", 1000 * len(given) * count)
        ends = [f"-{numbered(i, count, 1)}" for i in range(count)] if count > 1 else [""]

        def inputs() -> Iterator[Inputs]:
            for one in given:
                row = self.encode([one])[self.input_name]
                yield {self.input_name: np.broadcast_to(row, (count, *row.shape[1:]))}

        names = [f"{stem}{end}.png" for stem in stems for end in ends]
        return Request(inputs(), names, sides, files, columns=count if 1 < count <= 32 else None)

    def examples(self) -> list[Any]:
        return [self.as_picture(row) for row in self._real_samples()[:KEPT_SAMPLES]]

    def _real_samples(self) -> Sequence[np.ndarray]:
        if not self.samples:
            raise InputError("This model has no sample inputs. Train it first, or give --data.")
        return self.samples

    def sample_inputs(self, count: int) -> Inputs:
        return self._cycled(self._real_samples(), count)

    def _cycled(self, rows: Sequence[np.ndarray], count: int) -> Inputs:
        return self.as_inputs(np.stack([rows[i % len(rows)] for i in range(count)]))

    def as_picture(self, row: np.ndarray) -> Picture:
        """What `read` turns back into this row."""
        return row

    def test_inputs(self, count: int) -> Inputs:
        """Mirrored ones first, which int8 is not calibrated on."""
        rows = list(self.samples) or [self.blank()]
        return self._cycled([row[:, ::-1] for row in rows] + rows, count)

    def test_case(self) -> tuple[Inputs, dict[str, Any]]:
        row = self.samples[0] if self.samples else self.blank()
        return self.as_inputs(row[None]), {"inputs": {self.input_name: _as_png(row)}}

    @abstractmethod
    def blank(self) -> np.ndarray:
        """A sample with nothing on it."""

    @abstractmethod
    def pictures(self, inputs: Inputs) -> np.ndarray: ...

    def with_samples(self, samples: Iterable[np.ndarray]) -> Self:
        return dataclasses.replace(self, samples=tuple(samples))

    def with_samples_of(self, other: Self) -> Self:
        return self.with_samples(other.samples)

    def with_samples_at(self, paths: Sequence[str]) -> Self:
        """Those of these files and folders."""
        files = self.request(paths, 1).files
        with decoding.reading_images():
            rows = [self._read_given(path, "") for path in files[:: -(-len(files) // HELD_SAMPLES)]]
        return self.with_samples(self.fit(self.as_picture(row)) for row in rows)

    def resized(self, sides: Sides) -> Self:
        other = dataclasses.replace(self, sides=sides)
        return other.with_samples(other.fit(self.as_picture(row)) for row in self.samples)

    def card(self) -> dict[str, Any]:
        samples = [_as_png(row) for row in self.samples[:KEPT_SAMPLES]]
        about = {"kind": self.kind, "sides": list(self.sides), "samples_are": self.samples_are}
        return about | {"samples": samples}

    def with_card_samples(self, texts: Sequence[str]) -> Self:
        files = (io.BytesIO(base64.b64decode(text.removeprefix(PNG_PREFIX))) for text in texts)
        rows = (np.asarray(Image.open(file, formats=["PNG"])) for file in files)
        return self.with_samples(row.reshape(self.blank().shape) for row in rows)


def _listed(conditions: Any) -> list[Any]:
    is_list = isinstance(conditions, Iterable) and not isinstance(conditions, str | bytes)
    if hasattr(conditions, "__array__") and np.ndim(conditions) < 4:
        is_list = np.ndim(conditions) == 1 or (
            np.ndim(conditions) == 3 and np.shape(conditions)[2] > 4
        )
    return list(conditions) if is_list else [conditions]


def _as_png(row: np.ndarray) -> str:
    to_image(np.atleast_3d(row)).save(file := io.BytesIO(), "PNG")
    return PNG_PREFIX + base64.b64encode(file.getvalue()).decode()


def _files_at(path: Path) -> list[tuple[str, Path]]:
    """A file, or the images below a folder, each with its name there."""
    if not os.path.isdir(path):
        return [(path.name, path)]
    is_image = {name: bool(decoding.file_shape(path / name)) for name in walk(path)}
    if not any(is_image.values()):
        raise InputError(f"The folder {path} holds no images.")
    if others := [name for name, found in is_image.items() if not found]:
        say(f"Left out files that are no images ({len(others):,}): {listing(others)}.")
    return [(name, path / name) for name, found in is_image.items() if found]


def _distinct(names: list[str]) -> list[str]:
    """The names without their endings. Two that would then be one, in any case, get a number."""
    stems = [str(PurePosixPath(name).with_suffix("")) for name in names]
    uses, taken, found = Counter(map(str.casefold, stems)), Counter[str](), []
    for stem in stems:
        key, name = stem.casefold(), stem
        while uses[key] > 1 and name.casefold() in uses:
            taken[key] += 1
            name = f"{stem} ({taken[key]})"
        found.append(name)
    return found
