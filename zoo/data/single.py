"""What the readers of single images share, whether those have classes, captions or neither."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, ClassVar

import numpy as np

from zoo.data.reader import Example, Reader, content_of, write_examples
from zoo.data.source import Item, ItemSource
from zoo.imaging import decoding
from zoo.limits import MIN_SIDE, Shape

DEFAULT_SIDE = 64


class ImageReader(Reader):
    source_classes: ClassVar[dict[str, Any]]  # for each kind of source

    def open(self, kind: str, where: Any, split: str | None) -> ItemSource:
        source: ItemSource = self.source_classes[kind](where, split)
        return source

    def own_shape(self, sources: Sequence[ItemSource]) -> Shape:
        """Prepared sets, and small files, keep a size that they share. Others become 64x64."""
        shapes = set().union(*(source.shapes() for source in sources))
        sides, *others = {shape[:2] for shape in shapes} or {(DEFAULT_SIDE, DEFAULT_SIDE)}
        small = min(sides) >= MIN_SIDE and max(sides) <= DEFAULT_SIDE
        if others or not (small or all(source.is_curated for source in sources)):
            sides = (DEFAULT_SIDE, DEFAULT_SIDE)
        return *sides, max((shape[2] for shape in shapes), default=1)

    @staticmethod
    def write_images(
        sources: Sequence[ItemSource], meanings: Sequence[Any], shape: Shape, file: BinaryIO
    ) -> tuple[list[Any], dict[str, Any]]:
        """Return what each written image's label stands for in its source's list of `meanings`."""
        found = []

        def items() -> Iterable[Item]:
            for source, own in zip(sources, meanings, strict=True):
                for item in source.items():
                    found.append(own[item.label])
                    yield item

        def read(item: Item) -> Example:
            if isinstance(item.image, np.ndarray):
                return Example(decoding.fit_array(item.image, shape), content_of(item.image))
            pixels, white = decoding.decode(item.image, shape)
            return Example(pixels, content_of(item.image), white)

        total = sum(source.count() for source in sources)
        written, index = write_examples(items(), total, read, file)
        return [found[position] for position in written], index
