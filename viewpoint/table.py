"""Tables in CSV files, read as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from viewpoint.errors import SvpError

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 30
MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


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


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the first line that names all the required columns. A bad file raises SvpError."""
    try:
        rows = list(_read_rows(path, required, optional))
    except csv.Error as error:
        raise SvpError(f"{path}: not a readable CSV file: {error}") from error
    if not rows:
        raise SvpError(f"{path}: there are no rows under the header")
    return rows


def _read_rows(path: Path, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    from charset_normalizer import from_path

    text = str(from_path(path).best())
    nearest: list[str] = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        for _, row in zip(range(MOST_TITLE_ROWS), reader, strict=False):
            header = [cell.strip().lower() for cell in row]
            nearest = max(nearest, header, key=lambda names: len(set(names) & set(required)))
            if set(required) <= set(header):
                if twice := [name for name in (*required, *optional) if header.count(name) > 1]:
                    raise SvpError(f"{path}: there are two columns named {twice[0]}")
                for cells in ([cell.strip() for cell in row] for row in reader):
                    if any(cells) and [cell.lower() for cell in cells] != header:
                        named = dict(zip(header, cells, strict=False))
                        yield Row(f"{path}, line {reader.line_num}", named, separator, any(cells[len(header) :]))
                return
    missing = ", ".join(name for name in required if name not in nearest)
    raise SvpError(f"{path}: needs a header row with {', '.join(required)}; it has no {missing}")
