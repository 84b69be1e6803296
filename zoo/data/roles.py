"""Which of two folders, halves or features is the input, and which the target."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from zoo.conditions.classes import fold
from zoo.errors import InputError, listing, unknown

# How strongly a word in a name says "input"; below zero it says "target".
HINTS = {
    **dict.fromkeys("input source src condition conditioning a x lr".split(), 3),
    **dict.fromkeys("label labelmap mask map annotation segmentation seg sketch edge".split(), 2),
    **dict.fromkeys("drawing outline png gray grey noisy blur blurred".split(), 2),
    **dict.fromkeys("image img photo picture jpg jpeg".split(), -1),
    **dict.fromkeys("target output real b y hr".split(), -3),
}


class Roles(NamedTuple):
    """The settings `input` and `target`. An empty one is worked out."""

    input: str = ""
    target: str = ""

    @property
    def are_given(self) -> bool:
        return any(self) and not isinstance(self, Habits)

    def choose(self, names: Sequence[str], where: object) -> tuple[str, str]:
        """The target's name and the input's."""
        by_fold = {fold(name): name for name in names}
        for role, wanted in self._asdict().items():
            if wanted and fold(wanted) not in by_fold:
                raise unknown(role, wanted, names)
        source, target = (by_fold.get(fold(wanted)) for wanted in self)
        rest = sorted((name for name in names if name not in (source, target)), key=_hint)
        if source and source == target:
            raise InputError(f"The settings input and target must differ, but both are {source}.")
        if source and target:
            return target, source
        if len(names) == 2 and (source or target or _hint(rest[1]) - _hint(rest[0]) > 1):
            return target or rest[0], source or rest[-1]
        needed = "--set input=NAME" + " --set target=NAME" * (len(names) > 2)
        raise InputError(f"{where} has {listing(names)}. Say which is which, with {needed}.")


class Habits(Roles):
    """The settings that a model was trained with. Other data may have other names."""

    def choose(self, names: Sequence[str], where: object) -> tuple[str, str]:
        fits = set(map(fold, self)) <= {"", *map(fold, names)}
        return (Roles(*self) if fits else Roles()).choose(names, where)


def _hint(name: str) -> int:
    words = re.findall(r"[a-z]+", re.sub(r"train|test|val", " ", fold(name)))
    forms = ({word, word.removesuffix("s"), word.removesuffix("es")} for word in words)
    return sum(HINTS[form] for some in forms for form in some & HINTS.keys())
