"""labels.csv: a box, and perhaps its viewpoint, in each row. It is read as spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from viewpoint.boxes import Box
from viewpoint.errors import SvpError

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 30
MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
COLUMNS = ("image", *Box._fields, "azimuth", "elevation")


@dataclass(frozen=True)
class Label:
    image: str  # as the file spells it
    path: Path
    box: Box | None = None  # None is the whole picture
    azimuth: float | None = None
    elevation: float | None = None
    place: str = ""  # the file and line, for messages
    problem: str | None = None  # why the row cannot be used


def read_labels(path: Path | str, with_angles: bool = False) -> list[Label]:
    """One label a row, in order. A bad row comes back with its `problem`; a bad file raises SvpError.

    With `with_angles`, every row needs an azimuth and the box is optional. Without, angles are ignored.
    """
    path = Path(path)
    required = ("image", "azimuth") if with_angles else ("image", *Box._fields)
    try:
        labels = [
            _parse_row(cells, separator, path, f"{path}, line {line}", with_angles)
            for line, separator, cells in _read_rows(path, required)
        ]
    except csv.Error as error:
        raise SvpError(f"{path}: not a readable CSV file: {error}") from error
    if not labels:
        raise SvpError(f"{path}: there are no rows under the header")
    return labels


def _read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each row's line number, separator and cells by column name. Cells past the header's end go under ''."""
    from charset_normalizer import from_path

    text = str(from_path(path).best())
    nearest: list[str] = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        for _, row in zip(range(MOST_TITLE_ROWS), reader, strict=False):
            header = [cell.strip().lower() for cell in row]
            nearest = max(nearest, header, key=lambda names: len(set(names) & set(required)))
            if set(required) <= set(header):
                if twice := [name for name in COLUMNS if header.count(name) > 1]:
                    raise SvpError(f"{path}: there are two columns named {twice[0]}")
                for cells in ([cell.strip() for cell in row] for row in reader):
                    if any(cells) and [cell.lower() for cell in cells] != header:
                        named = dict(zip(header, cells, strict=False))
                        yield reader.line_num, separator, named | {"": "".join(cells[len(header) :])}
                return
    missing = ", ".join(name for name in required if name not in nearest)
    raise SvpError(f"{path}: needs a header row with {', '.join(required)}; it has no {missing}")


def _parse_row(cells: dict[str, str], separator: str, file: Path, place: str, with_angles: bool) -> Label:
    image = cells.get("image", "")
    path = file.parent / image.replace("\\", "/")
    try:
        if cells[""]:
            raise SvpError("there are more cells than columns; put quotes round a value with a comma in it")
        if not image:
            raise SvpError("no image is named")
        edges = {name: _number(cells, name, separator) for name in Box._fields}
        given = [edge for edge in edges.values() if edge is not None]
        if 0 < len(given) < len(edges):
            raise SvpError("the box has no " + ", ".join(name for name, edge in edges.items() if edge is None))
        azimuth = elevation = None
        if with_angles:
            azimuth, elevation = _number(cells, "azimuth", separator), _number(cells, "elevation", separator)
            if azimuth is None:
                raise SvpError("there is no azimuth")
            azimuth %= 360
    except SvpError as error:
        return Label(image, path, place=place, problem=str(error))
    return Label(image, path, Box(*given) if given else None, azimuth, elevation, place)


def _number(cells: dict[str, str], name: str, separator: str) -> float | None:
    text = cells.get(name, "")
    if text.lower() in MISSING:
        return None
    # Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
    if separator != ";" and name in Box._fields and re.fullmatch(r"[1-9],\d{3}", text):
        raise SvpError(f"{name} '{text}' could hold a decimal comma or a thousands separator; write it with neither")
    ungrouped = re.sub(r"(?<=\d)(\s(?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},))", "", text)
    try:
        value = float(ungrouped.replace(",", ".").replace("\N{MINUS SIGN}", "-").removesuffix("°"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise SvpError(f"{name} '{text}' is not a number")
    return value
