"""The cells of a table's column as truth values, numbers or text."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from zoo.conditions.attribute import YES_NO
from zoo.conditions.classes import fold
from zoo.errors import InputError

NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?%?")


def column_values(
    where: Callable[[int], str], name: str, cells: Sequence[str], usual_mark: str | None
) -> list[Any]:
    """None for an empty cell. `where` names a cell's place; `usual_mark` is the table's."""
    counts = Counter(filter(None, cells))
    plain = {cell: _plain(cell) for cell in counts}
    numbers = {x for x in counts if any(math.isfinite(_number(plain[x], m)) for m in ".,")}
    words = {cell for cell in counts if plain[cell] in YES_NO}
    if numbers | words != counts.keys():
        words = {cell for cell in words if len(cell) > 1}  # beside S, an N is no "no"
    if 2 * sum(counts[cell] for cell in numbers | words) <= counts.total():
        return [cell or None for cell in cells]

    own_mark = decimal_mark(numbers)
    # With no sign of its own, 1,250 goes by the other columns, and 1.250 unless they disagree.
    unclear = None if own_mark or usual_mark == "." else "." if usual_mark else ","
    values: dict[str, Any] = {}
    for cell, text in plain.items():
        value = YES_NO[text] if cell in words else _number(text, own_mark or usual_mark or ".")
        if unclear and _is_grouped(text, unclear):
            fault = f"{cell} may have a decimal mark or a separator of thousands"
        elif not math.isfinite(value) or (words and value not in (-1, 0, 1)):
            fault = f"{cell[:50]!r} is not {'yes or no' if words else 'a number'}"
        else:
            values[cell] = value > 0 if words else value
            continue
        raise InputError(
            f"{where(cells.index(cell))}: in the column {name}, {fault}. Correct it, or name "
            "other columns with --set attributes=A,B."
        )
    return [values.get(cell) for cell in cells]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one that these cells show: 1.250 shows none, and 1.25 and 1,000,000 a point."""
    seen = set()
    for text in filter(NUMBER.fullmatch, map(_plain, set(cells))):
        marks = re.findall(r"[.,]", text)
        if len(marks) > 1 and len(set(marks)) == 1:
            seen |= {".,".replace(marks[0], "")} if _is_grouped(text, marks[0]) else set()
        elif marks and not _is_grouped(text, marks[-1]):
            seen.add(marks[-1])
    return seen.pop() if len(seen) == 1 else None


def _plain(cell: str) -> str:
    return re.sub(r"[\s'’]", "", fold(cell)).replace("−", "-")


def _is_grouped(text: str, mark: str) -> bool:
    """Whether that mark could be a separator of thousands."""
    return bool(re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+%?", text))


def _number(text: str, mark: str) -> float:
    other = ".,".replace(mark, "")
    whole = text.partition(mark)[0]
    if not NUMBER.fullmatch(text):
        return math.nan
    if _is_grouped(whole, other):
        text = text.replace(other, "")
    try:
        return float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
