"""A sentence as the condition."""

import dataclasses
import functools
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from zoo.conditions import words
from zoo.conditions.base import Condition, Inputs, Request, Sweep, repeated
from zoo.errors import InputError, PromptWarning, listing

KEPT_SAMPLES = 8  # in a saved model and its card
HELD_SAMPLES = 512  # in memory while it trains, to measure batch-norm statistics on
MAX_TOKENS = 32


def caption_lists(captions: Any) -> list[list[str]]:
    """From a sentence, or a list of them, for each image."""
    every = captions if isinstance(captions, Iterable) and not isinstance(captions, str) else [None]
    lists: list[Any] = [list(x) if isinstance(x, list | tuple | np.ndarray) else [x] for x in every]
    if not lists or not all(some and all(isinstance(x, str) for x in some) for some in lists):
        raise InputError("Captions are a list with a sentence, or a list of them, for each image.")
    return lists


def padded(rows: Sequence[np.ndarray], most: int = 0) -> np.ndarray:
    """One array, in which an image with fewer captions than others repeats its own."""
    slots = np.arange(most or max(map(len, rows)))
    return np.stack([some[slots % len(some)] for some in rows])


@dataclass(frozen=True)
class TextCondition(Condition):
    """Turns sentences into the generator's `tokens`."""

    kind = "text"
    input_name = "tokens"
    slots_argument = "vocabulary"
    vocabulary: tuple[str, ...]
    samples: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.vocabulary)
        if not 0 < len(set(self.vocabulary)) == count <= words.MOST_WORDS:
            raise InputError(f"A vocabulary has from 1 to {words.MOST_WORDS:,} different words.")
        if wrong := [word for word in self.vocabulary if words.words_of(str(word)) != [word]]:
            raise InputError(f"A vocabulary has plain words in lower case, not {listing(wrong)}.")

    @functools.cached_property
    def _tokens(self) -> dict[str, int]:
        return {word: token for token, word in enumerate(self.vocabulary, 1)}

    def tokens(self, captions: Sequence[str]) -> np.ndarray:
        """For training, where rare words and long tails are dropped without a word."""
        rows = np.zeros((len(captions), MAX_TOKENS), np.int32)
        for row, caption in zip(rows, captions, strict=True):
            known = list(filter(None, map(self._tokens.get, words.words_of(caption))))[:MAX_TOKENS]
            row[: len(known)] = known
        return rows

    def training_rows(self, captions: Any) -> np.ndarray:
        """The tokens of one caption or several for each image, of shape (N, most, MAX_TOKENS)."""
        rows = [self.tokens(some) for some in caption_lists(captions)]
        return padded([some[some[:, 0] > 0] if some.any() else some for some in rows])

    def encode(self, conditions: Any) -> Inputs:
        is_list = isinstance(conditions, Iterable) and not isinstance(conditions, str)
        prompts = list(conditions) if is_list else [conditions]
        if wrong := [prompt for prompt in prompts if not isinstance(prompt, str)]:
            raise InputError(f"This model takes sentences, not the {type(wrong[0]).__name__}.")
        places = {prompt: i for i, prompt in enumerate(dict.fromkeys(prompts))}
        self._check(places)
        return {"tokens": self.tokens(list(places))[[places[prompt] for prompt in prompts]]}

    def _check(self, prompts: Iterable[str]) -> None:
        strange: dict[str, None] = {}
        tails = []
        for prompt in prompts:
            every = words.words_of(prompt)
            known = [word for word in every if word in self._tokens]
            if not known:
                fault = f"The model knows no word of {prompt[:200]!r}"
                example = (self.samples or [" ".join(self.vocabulary[:8])])[0]
                raise InputError(
                    f"{fault if every else 'A prompt is empty'}. Describe the picture, as in "
                    f"{example!r}."
                )
            strange |= dict.fromkeys(word[:40] for word in every if word not in self._tokens)
            tails += known[MAX_TOKENS:]
        if strange:
            warnings.warn(f"Left out unknown words: {listing(strange)}.", PromptWarning, 4)
        if tails:
            message = f"A prompt ends after {MAX_TOKENS} words. Left out: {listing(tails)}."
            warnings.warn(message, PromptWarning, 4)

    def request(self, given: Sequence[str], count: int) -> Request:
        prompts = given or self.examples()
        return repeated(self.encode(prompts), prompts, count, "captions")

    def examples(self) -> list[str]:
        if not self.samples:
            raise InputError("This model has no sample captions. Train it first, or give --data.")
        return list(self.samples[:KEPT_SAMPLES])

    def sample_inputs(self, count: int) -> Inputs:
        self.examples()
        return {"tokens": np.resize(self.tokens(self.samples), (count, MAX_TOKENS))}

    def test_inputs(self, count: int) -> Inputs:
        """Any words, from one to the most that fit."""
        source = np.random.RandomState(0)
        rows = source.randint(
            1, min(len(self.vocabulary), 200) + 1, (count, MAX_TOKENS), dtype=np.int32
        )
        rows[np.arange(MAX_TOKENS) > np.linspace(0, MAX_TOKENS, count)[:, None]] = 0
        return {"tokens": rows}

    def test_case(self) -> tuple[Inputs, dict[str, Any]]:
        """With a prompt that tries an app's tokeniser too."""
        sentence = (self.samples or [" ".join(self.vocabulary[:8])])[0]
        prompt = f"{sentence[0].upper()}{sentence[1:].replace(' ', ', ', 1)}!"
        tokens = self.tokens([prompt])
        return {"tokens": tokens}, {"prompt": prompt, "inputs": {"tokens": tokens[0].tolist()}}

    def sweeps(self) -> list[Sweep]:
        rows = zip(self.examples(), self.tokens(self.examples()), strict=True)
        return [Sweep(text, {"tokens": np.tile(row, (8, 1))}, range(8)) for text, row in rows]

    def with_samples(self, captions: Iterable[str]) -> Self:
        """Each as the model reads it."""
        return self.with_sample_rows(self.tokens(list(captions)))

    def with_sample_rows(self, rows: np.ndarray) -> Self:
        texts = (" ".join(self.vocabulary[token - 1] for token in row if token) for row in rows)
        kept = tuple(dict.fromkeys(filter(None, texts)))[:HELD_SAMPLES]
        return dataclasses.replace(self, samples=kept)

    def with_samples_of(self, other: Self) -> Self:
        return self.with_samples(other.samples)

    def trained_on(self, data: Self) -> Self:
        if data.kind != self.kind:
            raise InputError("This model takes sentences, but the data has embeddings.")
        return self.with_samples_of(data)

    def arguments(self) -> dict[str, Any]:
        return {"vocabulary": list(self.vocabulary)}

    def card(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "summary": f"from a sentence, in {len(self.vocabulary):,} words",
            "samples": list(self.samples[:KEPT_SAMPLES]),
            "tokenisation": words.RULE,
            "max_tokens": MAX_TOKENS,
            **self.arguments(),
        }

    def card_inputs(self) -> dict[str, Any]:
        spec = {"shape": [1, MAX_TOKENS], "dtype": "int32", "range": [0, len(self.vocabulary)]}
        return {"tokens": spec}

    @classmethod
    def from_card(cls, part: dict[str, Any]) -> Self:
        return cls(tuple(part["vocabulary"]), tuple(part["samples"]))
