"""A file that lists the classes of label maps: a name on each line, maybe a number and a colour."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from zoo.conditions.classes import fold
from zoo.data.table import csv_records, read_text, whole_number
from zoo.errors import InputError, listing
from zoo.imaging.folders import list_entries

FILE_NAME = re.compile(r"(classes|legend|labelmap|class_dict|label_colou?rs)\.(txt|csv|tsv|json)")
GAP = r"""[\s,;:|="'()\[\]]"""
HEX = re.compile(rf"#[0-9a-f]{{6}}\b|(?<={GAP})[0-9a-f]{{6}}(?={GAP}*$)", re.IGNORECASE)
TRIPLE = re.compile(rf"(?<![\w.])(\d{{1,3}}){GAP}+(\d{{1,3}}){GAP}+(\d{{1,3}})(?!\w|{GAP}+\d+\b)")
NUMBER = re.compile(rf"^(\d{{1,5}})(?:\.\s|{GAP})+(?=.)|(?<=.)\s*[,;:|=\t]{GAP}*(\d{{1,5}})$")
HEADINGS = set("name names class classes classname label labels id index number legend".split())
COLUMNS = {
    **dict.fromkeys(("name", "classname", "labelname"), "name"),
    **dict.fromkeys(("class", "label", "category"), "label"),  # a name, or a number beside one
    **dict.fromkeys(("id", "index", "number", "value", "classid", "labelid"), "number"),
    **dict.fromkeys(("colour", "color", "hex", "rgb", "colorcodehex"), "colour"),
    **{heading: part for part in ("red", "green", "blue") for heading in (part, part[0])},
}


class Line(NamedTuple):
    name: str
    number: int | None
    colour: str | None


def find(folder: Path) -> Path | None:
    found = sorted(Path(e) for e in list_entries(folder) if FILE_NAME.fullmatch(e.name.lower()))
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def read(path: Path) -> list[Line]:
    """The classes in order. Either all have a number or none has, and the same for colours."""
    text = read_text(path)
    if path.suffix.lower() == ".json":
        lines = _json_lines(path, text)
    elif records := csv_records(path, text, _is_header):
        rows = (record for record in records if any(cell.strip() for _, cell in record[1]))
        lines = [_table_line(f"{path}, line {number}", cells) for number, cells in rows]
    else:
        lines = _free_lines(path, text.splitlines())
        if len(lines) == 1 and lines[0][1:] == (None, None):  # all in one row
            lines = _free_lines(path, re.split(r"[,;|\t]", lines[0].name))
    if not lines:
        raise InputError(f"{path} lists no classes.")
    return [line._replace(name=line.name or str(line.number or i)) for i, line in enumerate(lines)]


def _is_header(cells: list[str]) -> bool:
    return len({COLUMNS.get(_plain(cell)) for cell in cells} - {None}) > 1


def _table_line(where: str, cells: list[tuple[str, str]]) -> Line:
    """Under a header, columns may come in any order, with others among them."""
    row = {
        COLUMNS[key]: cell.strip() for heading, cell in cells if (key := _plain(heading)) in COLUMNS
    }
    label = row.pop("label", None)
    if label is not None and ("name" not in row or whole_number(label) is not None):
        row.setdefault("number" if "name" in row else "name", label)

    def number(column: str, most: int) -> int:
        if (value := whole_number(row.get(column, ""))) is None or not 0 <= value <= most:
            raise InputError(
                f"{where}: the {column} must be from 0 to {most}, not {row.get(column, '')!r}."
            )
        return value

    colour = None
    if row.keys() & {"red", "green", "blue"}:
        colour = "#" + bytes(number(part, 255) for part in ("red", "green", "blue")).hex()
    elif "colour" in row:
        given = row["colour"]
        colour = _parse(where, f"#{given}" if re.fullmatch(r"\w{6}", given) else given).colour
        if not colour:
            raise InputError(f"{where}: a colour is #rrggbb or three numbers, not {given!r}.")
    return Line(row.get("name", ""), number("number", 65535) if "number" in row else None, colour)


def _free_lines(path: Path, texts: list[str]) -> list[Line]:
    lines = [
        line
        for line, text in ((_parse(path, text), text) for text in texts)
        if any(part not in ("", None) for part in line)
        and (line.colour or not text.lstrip().startswith("#"))
    ]
    for field in ("colour", "number"):
        has = [getattr(line, field) is not None for line in lines]
        lines = lines[has.index(True) if any(has) else 0 :]  # above is a title or a header
    lines = _alike(path, lines)
    if lines and lines[0][1:] == (None, None):
        # A heading comes first, or under a title of several words.
        for i, line in enumerate(lines[: 2 if " " in lines[0].name else 1]):
            if _plain(line.name) in HEADINGS:
                lines = lines[i + 1 :]
                break
    return _with_trailing_numbers(lines)


def _alike(path: Path, lines: list[Line]) -> list[Line]:
    for field in ("colour", "number"):
        lacking = [line.name for line in lines if getattr(line, field) is None]
        if 0 < len(lacking) < len(lines):
            raise InputError(f"{path}: other classes have a {field}, but not {listing(lacking)}.")
    return lines


def _with_trailing_numbers(lines: list[Line]) -> list[Line]:
    """In `wall 0` and `window 255`, but not in `zone 1` and `zone 2`, the numbers are no name."""
    parts = [line.name.rpartition(" ") for line in lines]
    names, numbers = ({part[side].strip() for part in parts} for side in (0, 2))
    is_numbered = all(re.fullmatch(r"\d{1,5}", number) for number in numbers) and "" not in names
    if not is_numbered or len(names) < len(lines) or lines and lines[0].number is not None:
        return lines
    pairs = zip(parts, lines, strict=True)
    return [Line(name.strip(), int(number), line.colour) for (name, _, number), line in pairs]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _parse(path: Path | str, text: str) -> Line:
    colour = None
    if (found := HEX.search(text)) and (found[0][0] == "#" or not found[0].isalpha()):
        colour = "#" + found[0][-6:].lower()
    elif found := TRIPLE.search(text):
        if max(levels := [int(level) for level in found.groups()]) > 255:
            raise InputError(f"{path}: a colour's parts go from 0 to 255, unlike in {text!r}.")
        colour = "#" + bytes(levels).hex()
    if found:
        text = text[: found.start()] + "," + text[found.end() :]
    text, number = _trimmed(text), None
    if found := NUMBER.search(text):
        text, number = text[: found.start()] + text[found.end() :], int(found[1] or found[2])
    return Line(_trimmed(text), number, colour)


def _trimmed(text: str) -> str:
    return re.sub(r"""^[\s,;:|="']+|[\s,;:|="'(\[]+$|(?<=,)[\s,)\]]+$""", "", text).rstrip(",(")


def _json_lines(path: Path, text: str) -> list[Line]:
    """A list of names or of objects; or an object that joins names with numbers or colours."""
    try:
        content: Any = json.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is no valid JSON ({error}).") from error
    if isinstance(content, dict):
        wrapped = [v for k, v in content.items() if _plain(k) in ("classes", "labels", "names")]
        content = wrapped[0] if wrapped and isinstance(wrapped[0], list | dict) else content
    if isinstance(content, dict):
        content = [_json_row(key, value) for key, value in content.items()]
    rows: list[Any] = content if isinstance(content, list) else [None]
    rows = [{"name": row} if isinstance(row, str) else row for row in rows]
    if not all(isinstance(row, dict) and COLUMNS.keys() & set(map(_plain, row)) for row in rows):
        raise InputError(
            f'{path} must list classes, as in ["sky", "wall"] or [{{"name": "sky", "id": 1, '
            '"color": "#0000ff"}].'
        )
    lines = [
        _table_line(f"{path}, class {i}", [(key, str(value)) for key, value in row.items()])
        for i, row in enumerate(rows, 1)
    ]
    return _alike(path, lines)


def _json_row(key: str, value: Any) -> dict[str, Any]:
    row = {"id" if key.isdecimal() else "colour" if key.startswith("#") else "name": key}
    if isinstance(value, dict):
        return row | value
    is_colour = isinstance(value, list) or str(value).startswith("#")
    return row | {"colour" if is_colour else "id" if "name" in row else "name": value}
