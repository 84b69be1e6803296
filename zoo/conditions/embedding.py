"""A vector from the user's own sentence encoder as the condition."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from zoo.conditions.base import Condition, Inputs, Request, repeated
from zoo.conditions.text import HELD_SAMPLES, KEPT_SAMPLES
from zoo.errors import InputError

MAX_LENGTH = 16_384


@dataclass(frozen=True, eq=False)
class EmbeddingCondition(Condition):
    kind = "embedding"
    input_name = "embedding"
    length: int
    samples: Sequence[Sequence[float]] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.length, Integral) and 0 < self.length <= MAX_LENGTH):
            raise InputError(f"An embedding has 1 to {MAX_LENGTH:,} numbers, not {self.length!r}.")

    def encode(self, conditions: Any) -> Inputs:
        rule = f"This model takes embeddings: finite numbers of shape (N, {self.length})"
        try:
            rows = np.atleast_2d(np.asarray(conditions, np.float32))
        except ValueError, TypeError:
            raise InputError(f"{rule}, from the encoder that it was trained with.") from None
        if rows.shape[1:] != (self.length,) or not np.isfinite(rows).all():
            raise InputError(f"{rule}, unlike these of shape {rows.shape}.")
        return {"embedding": rows}

    def training_rows(self, embeddings: Any) -> np.ndarray:
        """From one embedding or several for each image, to the shape (N, several, length)."""
        return np.stack([self.encode(some)["embedding"] for some in embeddings])

    def parse(self, words: Sequence[str]) -> list[Any]:
        return [row for word in words for row in self._file_rows(Path(word).expanduser())]

    def request(self, given: Sequence[str], count: int) -> Request:
        rows = self.encode(self.parse(given) or self.examples())["embedding"]
        return repeated({"embedding": rows}, [f"row {i}" for i in range(len(rows))], count)

    def _file_rows(self, path: Path) -> np.ndarray:
        try:
            array = np.load(path, allow_pickle=False)
        except OSError, ValueError, EOFError:
            raise InputError(f"This model takes .npy files of embeddings, not {path}.") from None
        return self.encode(array)["embedding"]

    def examples(self) -> list[Any]:
        if not self.samples:
            raise InputError("This model has no sample embeddings. Train it first, or give --data.")
        return list(self.samples[:KEPT_SAMPLES])

    def sample_inputs(self, count: int) -> Inputs:
        self.examples()
        return self.encode(np.resize(self.samples, (count, self.length)))

    def test_inputs(self, count: int) -> Inputs:
        if self.samples:
            return self.sample_inputs(count)
        return self.encode(np.random.RandomState(0).randn(count, self.length))

    def with_samples(self, rows: Iterable[Sequence[float]]) -> Self:
        distinct = dict.fromkeys(tuple(map(float, row)) for row in rows)
        return dataclasses.replace(self, samples=tuple(distinct)[:HELD_SAMPLES])

    with_sample_rows = with_samples

    def with_samples_of(self, other: Self) -> Self:
        return self.with_samples(other.samples)

    def trained_on(self, data: Self) -> Self:
        if data.arguments() != self.arguments():
            raise InputError(f"This model needs an .npz file with embeddings of {self.length}.")
        return data

    def arguments(self) -> dict[str, Any]:
        return {"embedding_dim": self.length}

    def card(self) -> dict[str, Any]:
        summary = f"from an embedding of {self.length} numbers"
        samples = list(map(list, self.samples[:KEPT_SAMPLES]))
        return {"kind": self.kind, "summary": summary, **self.arguments(), "samples": samples}

    def card_inputs(self) -> dict[str, Any]:
        return {"embedding": {"shape": [1, self.length], "dtype": "float32"}}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        return cls(part["embedding_dim"]).with_samples(part["samples"])
