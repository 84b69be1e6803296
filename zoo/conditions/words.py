"""From a sentence to words, in a way that an app can redo in a few lines."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

MOST_WORDS = 2047  # the half-precision floats of a phone's GPU count exactly up to 2048
RULE = (
    "Normalise to Unicode NFKC, and lower the case. Delete apostrophes (U+0027 and U+2019). A word "
    "is a run of letters, marks and numbers: [\\p{L}\\p{M}\\p{N}]+. Drop words that are not in the "
    "vocabulary. A token is a word's position there, counted from 1. Cut the tokens to max_tokens, "
    "or fill up with 0."
)


class _Spaces(dict[int, str]):
    """For `str.translate`: whatever is no part of a word becomes a space."""

    def __missing__(self, code: int) -> str:
        is_kept = unicodedata.category(chr(code))[0] in "LMN"
        return self.setdefault(code, chr(code) if is_kept else " ")


_SPACES = _Spaces({0x27: "", 0x2019: ""})


def words_of(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).lower().translate(_SPACES).split()


def vocabulary_of(captions: Iterable[str]) -> list[str]:
    """The commonest words, in that order."""
    counts = Counter(word for caption in captions for word in words_of(caption))
    return sorted(counts, key=lambda word: (-counts[word], word))[:MOST_WORDS]
