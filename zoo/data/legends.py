"""The legend of a set of label maps: from its file, from the model, or from the maps."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from zoo.conditions.legend import Legend, as_hex, stored_colours, stored_numbers
from zoo.data.legend_file import Line
from zoo.errors import InputError

DENSE_BELOW = 100  # a mask of 0 and 255 has two classes, but one of 0 and 5 has six


def legend_for(
    lists: Sequence[list[Line]], maps: Iterator[Image.Image], known: Legend | None
) -> Legend:
    """`lists` are those of the sources that have one, and `known` is the model's legend, if any."""
    if known and not lists:
        return known
    first = list(itertools.islice(maps, 1))
    if not lists:
        numbers = _numbers_in(itertools.chain(first, maps))
        return Legend.of(list(map(str, numbers)), numbers, _palette(first, numbers))
    lines, *others = lists
    if any(other != lines for other in others):
        raise InputError("The sources' legends must list the same classes.")
    names = [line.name for line in lines]
    numbers = [i if line.number is None else line.number for i, line in enumerate(lines)]
    colours = [line.colour for line in lines if line.colour] or _palette(first, numbers)
    if not colours and known and list(known.names) == names:
        colours = list(map(as_hex, known.colours))
    try:
        return Legend.of(names, numbers, colours)
    except InputError as error:
        raise InputError(f"In the data's legend: {error}") from None


def _numbers_in(maps: Iterator[Image.Image]) -> list[int]:
    found, count = {0}, 0
    for image in maps:
        count += 1
        numbers = stored_numbers(image, stored_colours(image))
        if numbers is None or image.format == "JPEG":
            raise InputError(
                "Label maps must be PNG files of class numbers, or of colours with a legend. For "
                "colours, put a classes.txt beside the folders, with lines such as `wall #0055ff`."
            )
        found.update(np.unique(numbers).tolist())
    if found == {0} and count:
        raise InputError("The label maps hold nothing but class 0.")
    return sorted(found | set(range(max(n for n in found if n < DENSE_BELOW))))


def _palette(maps: list[Image.Image], numbers: Sequence[int]) -> list[str] | None:
    """The colours that a palette image shows these classes in, if they all differ."""
    if not maps or maps[0].mode != "P":
        return None
    rows = np.reshape(maps[0].getpalette() or [], (-1, 3)).tolist()
    colours = [f"#{bytes(rows[n]).hex()}" for n in numbers if n < len(rows)]
    is_grey = all(len(set(row)) == 1 for row in rows)
    return colours if len(set(colours)) == len(numbers) and not is_grey else None
