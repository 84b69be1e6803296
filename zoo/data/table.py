"""`metadata.csv` and `metadata.jsonl`, as spreadsheets and people write them."""

import ast
import contextlib
import csv
import functools
import io
import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from zoo.conditions.classes import fold
from zoo.errors import InputError, listing, unknown
from zoo.limits import check_file_count

CELEBA = ("list_attr_celeba.txt", "list_attr_celeba.csv")
NAMES = ("metadata.csv", "metadata.jsonl", *CELEBA)
SEPARATORS = ",;\t|"
NO_VALUE = re.compile(r"NaN|nan|N/A|n/a|NULL|#N/A|#[A-Z/0]+[!?]")  # what tools write into a gap
SWALLOWED_ROW = re.compile(r"\n.*\.(jpe?g|png|webp|bmp|gif|tiff?|hei[cf])\b", re.IGNORECASE)
CAPTION = re.compile(r"(caption|text|prompt|description|sentence)s?[\s_-]*\d*")
COLUMNS = {
    "filename": "file_name",
    "label": "label",
    "class": "label",
    "classname": "class_name",
    "split": "split",
}
Record = tuple[int, list[tuple[str, str]]]  # a line's number, and its cells with their headings


class Row(NamedTuple):
    line: int
    file_name: str = ""
    label: str = ""
    class_name: str = ""
    split: str = ""
    captions: tuple[str, ...] = ()
    cells: dict[str, str] | None = None  # those of all other columns, if they were asked for


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as UTF-8, or "CSV UTF-8".') from error


def read_table(path: Path, split: str | None, keep_cells: bool = False) -> list[Row]:
    """The rows that are not empty, of one split if that is named."""
    text, rows = read_text(path), []
    if path.name.lower() in CELEBA:
        text = _from_celeba(text)
    records = _json_records if path.suffix.lower() == ".jsonl" else _checked_csv_records
    for line, cells in records(path, text):
        row = _row(path, line, cells)
        if keep_cells:
            row = row._replace(cells=_other_cells(path, line, cells))
        if any(row[1:]):
            rows.append(row)
            check_file_count(len(rows))
    if not any(row.file_name for row in rows):
        raise InputError(f"{path} has no rows with a file_name.")
    if not any(row.label for row in rows):
        rows = [row._replace(label=row.class_name) for row in rows]
    if split is None:
        return rows
    splits = sorted({fold(row.split) for row in rows} - {""})
    if not splits:
        raise InputError(f"The split {split!r} was asked for, but {path} has no split column.")
    if fold(split) not in splits:
        raise unknown("split", split, splits)
    return [row for row in rows if fold(row.split) == fold(split)]


def classes_of(path: Path, rows: list[Row]) -> tuple[list[str], list[int]]:
    """The class names in order, and each row's index into them.

    Numbers sort as numbers, and spellings that differ only in letter case are one class. Where a
    table has both columns, `label` gives the order and `class_name` the name.
    """
    keys = [_key(row.label) for row in rows]
    spellings: dict[Any, Counter[str]] = {key: Counter() for key in sorted(set(keys))}
    named = {key for row, key in zip(rows, keys, strict=True) if row.class_name}
    for row, key in zip(rows, keys, strict=True):
        is_text, value = key
        if name := row.class_name if key in named else row.label if is_text else str(value):
            spellings[key][name] += 1
    for (_, label), names in spellings.items():
        if len({_key(name) for name in names}) > 1:
            raise InputError(f"{path}: the label {label} has several names: {listing(names)}.")
    order = {key: index for index, key in enumerate(spellings)}
    return [names.most_common(1)[0][0] for names in spellings.values()], [order[k] for k in keys]


def whole_number(text: str) -> int | None:
    """A spreadsheet may write 3 as 3,0 or 3.0E+00."""
    if re.fullmatch(r"[+-]?\d{1,15}( \d{3})*([.,]0{1,2}|([.,]\d+)?e\+\d\d)?", text := fold(text)):
        value = float(text.replace(" ", "").replace(",", "."))
        if value.is_integer():
            return int(value)
    return None


def _key(label: str) -> tuple[bool, Any]:
    """Whether the label is text, and its value."""
    return (True, fold(label)) if (value := whole_number(label)) is None else (False, value)


@functools.lru_cache(maxsize=4096)
def _column(heading: str) -> str | None:
    return COLUMNS.get(re.sub(r"[\s_-]", "", fold(heading)))


@functools.lru_cache(maxsize=4096)
def _is_caption(heading: str) -> bool:
    return bool(CAPTION.fullmatch(fold(heading)))


def _from_celeba(text: str) -> str:
    """Its .txt has a count, then headings with none for the files. Its .csv has an image_id."""
    if match := re.match(r"\s*\d+\s*\n(?=[^,;]*\n)", text):
        lines = f"file_name {text[match.end() :]}".splitlines()
        return "\n" * match[0].count("\n") + "\n".join(",".join(line.split()) for line in lines)
    return re.sub(r"(?i)image[ _]id", "file_name", text, count=1)


def _other_cells(path: Path, line: int, cells: list[tuple[str, Any]]) -> dict[str, str] | None:
    found: dict[str, str] = {}
    for heading, value in cells:
        text = "" if value is None else sys.intern(str(value).strip())
        if not text or _column(heading) or NO_VALUE.fullmatch(text):
            continue
        if found.setdefault(heading.strip(), text) != text and heading.strip():
            raise InputError(f"{path}, line {line}: two columns give the {heading}. Keep one.")
    return found or None


def _row(path: Path, line: int, cells: list[tuple[str, Any]]) -> Row:
    values: dict[str, Any] = {}
    for heading, value in cells:
        if (column := _column(heading)) is None or value is None:
            continue
        if isinstance(value, list | dict):
            raise InputError(f"{path}, line {line}: {heading} must be one value, not {value}.")
        text = str(value).strip()
        if NO_VALUE.fullmatch(text):
            continue
        if values.setdefault(column, text) != text:
            raise InputError(f"{path}, line {line}: two columns give the {column}. Keep one.")
    texts = (value for heading, value in cells if _is_caption(heading))
    return Row(line, **values, captions=tuple(one for value in texts for one in _captions(value)))


def _captions(value: Any) -> list[str]:
    """A cell may hold a list, as JSON or pandas writes one."""
    if isinstance(value, str) and re.fullmatch(
        r"""\[\s*['"].*['"]\s*]""", value.strip(), re.DOTALL
    ):
        with contextlib.suppress(ValueError, SyntaxError):
            value = ast.literal_eval(value.strip())
    texts = (
        one.strip()
        for one in (value if isinstance(value, list) else [value])
        if isinstance(one, str)
    )
    return [text for text in texts if text and not NO_VALUE.fullmatch(text)]


def _json_records(path: Path, text: str) -> Iterator[Record]:
    for line, content in enumerate(text.split("\n"), 1):
        if content.strip():
            try:
                cells = list(json.loads(content).items())
            except (ValueError, AttributeError) as error:
                raise InputError(f"{path}, line {line}: expected one JSON object.") from error
            yield line, cells


def _checked_csv_records(path: Path, text: str) -> Iterator[Record]:
    records = csv_records(path, text, lambda cells: "file_name" in map(_column, cells))
    if records is None:
        raise InputError(
            f"{path} has no header with a column file_name, among others separated by commas, "
            "semicolons, tabs or bars."
        )
    for line, cells in records:
        for heading, cell in (pair for pair in cells if "\n" in pair[1]):
            is_one_line = _column(heading) in ("file_name", "label")
            if (is_one_line and "\n" in cell.strip()) or SWALLOWED_ROW.search(cell):
                raise InputError(f"{path}, line {line}: a quote before this line is not closed.")
        yield line, cells


def csv_records(
    path: Path, text: str, is_header: Callable[[list[str]], bool]
) -> Iterator[Record] | None:
    """The rows below the first header, above which a title may stand. None if there is none."""
    lines = io.StringIO(text).readlines()

    def cells_of(some: list[str], separator: str) -> Any:
        return csv.reader(some, delimiter=separator, skipinitialspace=True)

    def records(start: int, header: list[str], separator: str) -> Iterator[Record]:
        reader = cells_of(lines[start:], separator)
        try:
            for cells in reader:
                line = start + reader.line_num
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise InputError(
                        f"{path}, line {line}: there are more cells than headings. Put quotes "
                        f"around a value that holds {separator!r}."
                    )
                if not is_header(cells):  # a repeated header is no row
                    yield line, list(zip(header, cells + [""] * len(header), strict=False))
        except csv.Error as error:
            raise InputError(f"{path}, line {start + reader.line_num}: {error}.") from error

    for number, line in enumerate(lines[:100], 1):
        for separator in SEPARATORS:
            if is_header(cells := next(cells_of([line[:100_000]], separator))):
                return records(number, cells, separator)
    return None
