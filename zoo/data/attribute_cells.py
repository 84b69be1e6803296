"""The cells of a table's column as truth values, numbers or text."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from zoo.conditions.attribute import YES_NO
from zoo.conditions.classes import fold
from zoo.errors import InputError

NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?%?")
GROUPED = r"[+-]?[1-9]\d{{0,2}}(\{}\d{{3}})+%?"  # what a separator of thousands would give


def column_values(where: Callable[[int], str], name: str, cells: Sequence[str]) -> list[Any]:
    """None for an empty cell. `where` names the place of a cell, for a message."""
    counts = Counter(filter(None, cells))
    plain = {cell: re.sub(r"[\s'’]", "", fold(cell)).replace("−", "-") for cell in counts}
    readable = {cell for cell, text in plain.items() if text in YES_NO or NUMBER.fullmatch(text)}
    if 2 * sum(counts[cell] for cell in readable) <= counts.total():
        return [cell or None for cell in cells]

    mark = _decimal_mark({plain[cell] for cell in readable})
    has_words = any(text in YES_NO for text in plain.values())
    values: dict[str, Any] = {}
    for cell, text in plain.items():
        value = YES_NO[text] if text in YES_NO else _number(text, mark or ".")
        if mark is None and "," in text:
            fault = f"{cell} may have a decimal comma or a separator of thousands. Use a point"
        elif not math.isfinite(value) or (has_words and value not in (-1, 0, 1)):
            fault = f"{cell[:50]!r} is not {'yes or no' if has_words else 'a number'}"
        else:
            values[cell] = value > 0 if has_words else value
            continue
        raise InputError(f"{where(cells.index(cell))}: in the column {name}, {fault}.")
    return [values.get(cell) for cell in cells]


def _decimal_mark(texts: set[str]) -> str | None:
    """The one that a column uses, or None if its commas could be read both ways."""
    for text in sorted(texts):
        marks = re.findall(r"[.,]", text)
        if len(set(marks)) == 2:
            return str(marks[-1])
        if len(marks) > 1:
            return ".,".replace(marks[0], "")
    commas = [text for text in texts if "," in text]
    if any(not re.fullmatch(GROUPED.format(","), text) for text in commas):
        return ","
    return None if commas and not any("." in text for text in texts) else "."


def _number(text: str, mark: str) -> float:
    other = ".,".replace(mark, "")
    whole = text.partition(mark)[0]
    if not NUMBER.fullmatch(text):
        return math.nan
    if re.fullmatch(GROUPED.format(other), whole):
        text = text.replace(other, "")
    try:
        return float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
