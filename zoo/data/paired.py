"""Images that each have a picture of the same size as their condition."""

import dataclasses
import functools
import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from zoo import pictures, registry
from zoo.conditions.base import Inputs, Sides, numbered
from zoo.conditions.image import ImageCondition
from zoo.conditions.label_map import LabelMapCondition
from zoo.conditions.picture import HELD_SAMPLES, KEPT_SAMPLES, PictureCondition
from zoo.data.dataset import Dataset
from zoo.data.legends import legend_for
from zoo.data.npz import NpzMaps, NpzPairs
from zoo.data.pair_folder import PairFolder
from zoo.data.reader import Example, LeftOut, Reader, content_of, write_examples
from zoo.data.roles import Habits, Roles
from zoo.data.source import Pair, PairSource
from zoo.data.tfds import TfdsPairs
from zoo.errors import InputError
from zoo.imaging import decoding, drawings
from zoo.limits import MIN_SIDE, Shape
from zoo.settings import number

DEFAULT_SIDE = 256


@dataclass
class PairedDataset(Dataset):
    """On disk, an example is its target with the input's channels stacked behind."""

    reading: PictureCondition  # without samples

    @property
    def stored_shape(self) -> Shape:
        height, width, channels = self.image_shape
        return height, width, channels + np.atleast_3d(self.reading.blank()).shape[2]

    @functools.cached_property
    def condition(self) -> PictureCondition:
        order = np.random.RandomState(0).permutation(self.training)
        chosen = np.concatenate([self.held_out, order])[:HELD_SAMPLES]
        return self.reading.with_samples(self.batch(chosen)[1])

    def batch(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets, sources = np.split(self.stored(indices), [self.image_shape[2]], axis=3)
        return targets, sources.reshape(-1, *self.reading.blank().shape)

    def inputs(self, indices: np.ndarray) -> Inputs:
        return self.reading.as_inputs(self.batch(indices)[1])

    def default_settings(self) -> dict[str, Any]:
        """Small images come in larger batches, which then take about as long."""
        return {"batch_size": int(np.clip(2**16 // np.prod(self.image_shape[:2]), 2, 16))}

    def grid_examples(self) -> tuple[Inputs, np.ndarray]:
        chosen = np.concatenate([self.held_out, self.training])[:KEPT_SAMPLES]
        return self.inputs(chosen), self.images(chosen)

    def summary(self) -> str:
        return f"{super().summary()}, each {self.reading.card()['summary']}"

    def save(self, indices: np.ndarray, out: Path) -> None:
        """An `.npz` has the two apart. A picture has the input on the left of its target."""

        def side_by_side(part: np.ndarray) -> np.ndarray:
            shown = self.reading.pictures(self.inputs(part))
            return np.concatenate(np.split(pictures.stacked([shown, self.images(part)]), 2), axis=2)

        stems = (PurePosixPath(self.file_names[i] or "pair").stem for i in indices)
        names = [f"{numbered(i, len(indices))}-{stem[:40]}.png" for i, stem in enumerate(stems)]
        show = self.images if out.suffix.lower() == ".npz" else side_by_side
        conditions = (self.batch(part)[1] for part in self.parts(indices))
        pictures.save_images(map(show, self.parts(indices)), names, out, {"conditions": conditions})


class _PairReader(Reader):
    npz_source = NpzPairs

    @dataclass(frozen=True)
    class Settings:
        batch_size: int = number(2, 1, 4096)
        input: str = ""  # "left", "right", or the name of a folder or a feature
        target: str = ""

    @abstractmethod
    def condition(self, sources: Sequence[PairSource], sides: Sides) -> PictureCondition: ...

    @staticmethod
    @abstractmethod
    def read_source(picture: decoding.Picture) -> Image.Image: ...

    @property
    def roles(self) -> Roles:
        given = Roles(*(str(self.settings.get(role, "")) for role in Roles._fields))
        return given if any(given) else Habits(*(self.habits.get(k, "") for k in Roles._fields))

    @property
    def aspect(self) -> float:
        return self.like.sides[1] / self.like.sides[0] if self.like else 1

    def variant(self) -> object:
        return type(self).__name__, self.roles, self.aspect, self.like and self.like.arguments()

    def open(self, kind: str, where: Any, split: str | None) -> PairSource:
        if kind == "npz":
            return self.npz_source(where, split)
        if kind == "tfds":
            return TfdsPairs(where, split, self.roles)
        return PairFolder(where, split, self.roles, self.aspect)

    def own_shape(self, sources: Sequence[PairSource]) -> Shape:
        """The targets' usual size, shrunk if its longer side is above 256."""
        shapes = np.array(
            [shape for source in sources for shape, _ in source.shapes()] or [(1, 1, 1)]
        )
        aspects = shapes[:, 1] / shapes[:, 0]
        alike = shapes[np.abs(aspects / np.sort(aspects)[len(shapes) // 2] - 1) < 0.05]
        sides = alike[np.argsort(alike[:, 0])[len(alike) // 2], :2]
        if sides.max() > DEFAULT_SIDE:
            sides = np.round(sides * DEFAULT_SIDE / sides.max() / 8) * 8
        height, width = np.maximum(sides, MIN_SIDE).astype(int).tolist()
        return height, width, int(shapes[:, 2].max())

    def decode(self, sources: Sequence[PairSource], shape: Shape, file: BinaryIO) -> dict[str, Any]:
        condition = self.condition(sources, shape[:2])

        def read(pair: Pair) -> Example:
            target, source = self.read_pair(pair)
            try:
                fitted = np.atleast_3d(condition.fit(source))
            except InputError as error:
                where = pair.source if isinstance(pair.source, Path) else "An example"
                raise InputError(f"{where}: {error}") from None
            content = content_of(pair.target) + content_of(pair.source)
            return Example(
                np.concatenate([drawings.fit(target, shape), fitted], axis=2),
                content + str(pair.source_half).encode(),
                target.info.get("white", 255),
            )

        items = itertools.chain.from_iterable(source.items() for source in sources)
        _, index = write_examples(items, sum(source.count() for source in sources), read, file)
        index["notes"] += [note for source in sources for note in source.decoding_notes()]
        own = {"condition": dataclasses.replace(condition, samples=()).card()}
        return index | own | {"content": [index["content"], condition.arguments()]}

    def read_pair(self, pair: Pair) -> tuple[Image.Image, Image.Image]:
        target, source = decoding.read_picture(pair.target), self.read_source(pair.source)
        if pair.source_half:
            is_left = pair.source_half == "left"
            return decoding.half(target, not is_left), decoding.half(source, is_left)
        if target.size != source.size:
            sizes = (f"{image.width}x{image.height}" for image in (source, target))
            raise LeftOut("mismatched pair", "(input {}, target {})".format(*sizes))
        return target, source

    def dataset(self, common: dict[str, Any], index: dict[str, Any]) -> PairedDataset:
        given = {role: name for role, name in self.roles._asdict().items() if name}
        common = common | {"about": common["about"] | given | {"fingerprint": index["fingerprint"]}}
        return PairedDataset(**common, reading=registry.condition_from_card(index["condition"]))


class ImagePairReader(_PairReader):
    read_source = staticmethod(decoding.read_picture)

    def condition(self, sources: Sequence[PairSource], sides: Sides) -> PictureCondition:
        found = (shape[2] for source in sources for _, shape in source.shapes())
        channels = self.like.channels if self.like else max(found, default=3)
        return ImageCondition(sides=sides, channels=channels)


class LabelMapReader(_PairReader):
    npz_source = NpzMaps
    read_source = staticmethod(decoding.read_stored)

    def condition(self, sources: Sequence[PairSource], sides: Sides) -> PictureCondition:
        def maps() -> Iterator[Image.Image]:
            for pair in (pair for source in sources for pair in source.items()):
                try:
                    image = self.read_source(pair.source)
                except decoding.UNREADABLE:
                    continue  # decoding names it
                half = pair.source_half
                yield decoding.half(image, half == "left") if half else image

        lists = [lines for source in sources if (lines := source.legend())]
        legend = legend_for(lists, maps(), self.like and self.like.legend)
        return LabelMapCondition(sides=sides, legend=legend)
