"""Tables in CSV files, read as spreadsheets save them."""

import csv
import io
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from viewpoint.errors import SvpError

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 30
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
Lines = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Row:
    place: str  # the file and line, for messages
    cells: dict[str, str]  # by column name, in lower case
    separator: str
    overflows: bool

    def check_width(self) -> None:
        if self.overflows:
            raise SvpError("there are more cells than columns; put quotes round a value with a comma in it")

    def number(self, name: str, may_be_thousands: bool = False) -> float | None:
        """None if the cell is empty. Raises SvpError if it holds something else."""
        text = self.cells.get(name, "")
        if text.lower() in MISSING:
            return None
        # Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
        if may_be_thousands and self.separator != ";" and re.fullmatch(r"[1-9],\d{3}", text):
            raise SvpError(
                f"{name} '{text}' could hold a decimal comma or a thousands separator; write it with neither"
            )
        ungrouped = re.sub(r"(?<=\d)(\s(?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},))", "", text)
        try:
            value = float(ungrouped.replace(",", ".").replace("\N{MINUS SIGN}", "-").removesuffix("°"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise SvpError(f"{name} '{text}' is not a number")
        return value


@dataclass(frozen=True)
class Table:
    """A whole file, with its titles and blank rows."""

    path: Path
    separator: str
    lines: list[list[str]]
    header_at: int  # among the lines

    @classmethod
    def parse(cls, path: Path, text: str, required: Sequence[str]) -> "Table":
        """Its header is the first line that names all the required columns. A bad file raises SvpError."""
        nearest = list[str]()
        try:
            for separator in SEPARATORS:
                reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
                lines = list(islice(reader, MOST_TITLE_ROWS))
                for number, names in enumerate(map(_names, lines)):
                    if set(required) <= set(names):
                        return cls(path, separator, lines + list(reader), number)
                    nearest = max(nearest, names, key=lambda names: len(set(names) & set(required)))
        except csv.Error as error:
            raise SvpError(f"{path}: not a readable CSV file: {error}") from error
        missing = ", ".join(name for name in required if name not in nearest)
        raise SvpError(f"{path}: needs a header row with {', '.join(required)}; it has no {missing}")

    @cached_property
    def header(self) -> list[str]:
        return _names(self.lines[self.header_at])

    def check_named_once(self, names: Sequence[str]) -> None:
        if twice := [name for name in names if self.header.count(name) > 1]:
            raise SvpError(f"{self.path}: there are two columns named {twice[0]}")

    def is_header(self, cells: Sequence[str]) -> bool:
        """Files that were joined end to end repeat theirs."""
        return _names(cells) == self.header

    def rows(self) -> dict[int, Row]:
        """By their place among the lines."""
        header, rows, line = self.header, {}, 0
        for number, cells in enumerate(self.lines):
            line += 1 + "".join(cells).count("\n")
            cells = [cell.strip() for cell in cells]
            if number > self.header_at and any(cells) and not self.is_header(cells):
                named = dict(zip(header, cells, strict=False))
                rows[number] = Row(f"{self.path}, line {line}", named, self.separator, any(cells[len(header) :]))
        return rows


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    table = Table.parse(path, read_text(path), required)
    table.check_named_once((*required, *optional))
    if not (rows := list(table.rows().values())):
        raise SvpError(f"{path}: there are no rows under the header")
    return rows


def read_text(path: Path) -> str:
    return decode(path, path.read_bytes())


def decode(path: Path, contents: bytes) -> str:
    """UTF-8, or the Unicode form that a byte-order mark declares. Other encodings could only be guessed at."""
    try:
        return contents.decode(json.detect_encoding(contents))
    except UnicodeDecodeError as error:
        line = contents.count(b"\n", 0, error.start) + 1
        raise SvpError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)") from None


def read_words(path: Path) -> Lines:
    """The place and the words of each line that has any."""
    lines = enumerate(read_text(path).splitlines(), 1)
    return [(f"{path}, line {number}", line.split()) for number, line in lines if line.strip()]


def as_text(cell: str, guard: str = "'") -> str:
    """A cell that no spreadsheet runs as a formula. With ./ as its guard, a path still names its file."""
    return guard + cell if cell.startswith(FORMULA_STARTS) else cell


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]
