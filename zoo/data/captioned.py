"""Images with captions, or with a user's embeddings of those."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from zoo.conditions.base import Inputs, file_names
from zoo.conditions.embedding import EmbeddingCondition
from zoo.conditions.text import TextCondition, padded
from zoo.conditions.words import vocabulary_of
from zoo.data.caption_sources import CaptionFolder, NpzCaptions
from zoo.data.dataset import Dataset
from zoo.data.single import ImageReader
from zoo.data.source import CaptionSource
from zoo.errors import InputError
from zoo.limits import Shape
from zoo.pictures import save_images
from zoo.settings import number


@dataclass
class CaptionedDataset(Dataset):
    reading: TextCondition | EmbeddingCondition  # without samples
    captions: Sequence[Any]  # for each image, its sentences or its embeddings

    @functools.cached_property
    def condition(self) -> TextCondition | EmbeddingCondition:
        order = np.concatenate([self.held_out, np.random.RandomState(0).permutation(self.training)])
        return self.reading.with_sample_rows(self.first_rows(order[:1000]))

    @functools.cached_property
    def _most(self) -> int:
        return max(map(len, self.captions))

    @functools.cached_property
    def _rows_of(self) -> Any:
        return functools.cache(lambda index: self.reading.training_rows([self.captions[index]])[0])

    def first_rows(self, indices: np.ndarray) -> np.ndarray:
        """The generator's input for each image's first caption."""
        return np.stack([self._rows_of(index)[0] for index in indices.tolist()])

    def inputs(self, indices: np.ndarray) -> Inputs:
        return {self.reading.input_name: self.first_rows(indices)}

    def batch(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.images(indices), padded(list(map(self._rows_of, indices.tolist())), self._most)

    def default_settings(self) -> dict[str, Any]:
        return {}

    def summary(self) -> str:
        count, summary = sum(map(len, self.captions)), self.reading.card()["summary"]
        return f"{super().summary()} with {count:,} captions, each {summary}"

    def save(self, indices: np.ndarray, out: Path) -> None:
        own = [np.asarray(self.captions[i]) for i in indices]
        is_text = own[0].dtype.kind == "U"
        titles = [str(some[0]) if is_text else "image" for some in own]
        arrays = {"captions" if is_text else "embeddings": padded(own, self._most)}
        save_images(self.chunks(indices), file_names(titles), out, arrays)


class CaptionReader(ImageReader):
    @dataclass(frozen=True)
    class Settings:
        batch_size: int = number(32, 2, 4096)

    sources: tuple[CaptionSource, ...] = ()

    def variant(self) -> object:
        return "captions"

    def open(self, kind: str, where: Any, split: str | None) -> CaptionSource:
        if kind == "tfds":
            raise InputError("Captions come from a folder or an .npz file, not from tfds:.")
        source = NpzCaptions(where, split) if kind == "npz" else CaptionFolder(where, split)
        self.sources += (source,)
        return source

    @functools.cached_property
    def embeddings(self) -> list[np.ndarray]:
        """They are not cached, as every image of an `.npz` file is kept."""
        found = [source.embeddings() for source in self.sources]
        if len({None if rows is None else rows.shape[2] for rows in found}) > 1:
            raise InputError("All sources must have sentences, or embeddings of one length.")
        return [row for rows in found if rows is not None for row in rows]

    def decode(
        self, sources: Sequence[CaptionSource], shape: Shape, file: BinaryIO
    ) -> dict[str, Any]:
        meanings: list[Any] = [
            [[]] * one.count() if self.embeddings else one.captions() for one in sources
        ]
        captions, index = self.write_images(sources, meanings, shape, file)
        numbers = hashlib.sha256(b"".join(map(np.ndarray.tobytes, self.embeddings))).hexdigest()
        own = {"captions": captions, "vocabulary": vocabulary_of(itertools.chain(*captions))}
        return index | own | {"content": [index["content"], captions, numbers]}

    def dataset(self, common: dict[str, Any], index: dict[str, Any]) -> CaptionedDataset:
        if self.embeddings:
            given = EmbeddingCondition(self.embeddings[0].shape[1])
            return CaptionedDataset(**common, reading=given, captions=self.embeddings)
        reading = TextCondition(tuple(index["vocabulary"]))
        if isinstance(self.like, TextCondition):
            reading = dataclasses.replace(self.like, samples=())
        return CaptionedDataset(**common, reading=reading, captions=index["captions"])
