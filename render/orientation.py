"""Which way a CAD model stands, and orientation.csv, in which a user can say so."""

import re
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import numpy as np

from render import archives
from render.sources import CadFile
from viewpoint.errors import SvpError
from viewpoint.formats.table import Row, read_table
from viewpoint.geometry.angles import Floats, turn_about_z

FILE_NAME = "orientation.csv"
AXES = {
    sign + name: direction * np.eye(3)[axis]
    for axis, name in enumerate("XYZ")
    for sign, direction in (("", 1), ("-", -1))
}


@dataclass(frozen=True)
class Orientation:
    """The axes as Blender shows them once it has imported the file."""

    up: str = "Z"
    front: str = "-Y"
    turn: float = 0.0  # degrees, anticlockwise from above, that the model must then be turned to face -Y

    @property
    def matrix(self) -> Floats:
        """The rotation that stands it Z up with its nose to -Y."""
        back, up = -AXES[self.front], AXES[self.up]
        return turn_about_z(self.turn) @ [np.cross(back, up), back, up]

    def __str__(self) -> str:
        return f"up {self.up}, front {self.front}" + (f", turn {self.turn:g}°" if self.turn else "")


def advice(source: Path, guess: Orientation) -> str:
    folder = next(parent for parent in source.parents if parent.is_dir())  # and no archive
    name = source.relative_to(folder).as_posix()
    name = f'"{name}"' if "," in name else name
    header, line = "model,up,front", f"{name},{guess.up},{guess.front}"
    if guess.turn:
        header, line = f"{header},turn", f"{line},{guess.turn:g}"
    return f"add the line {line} under the header {header} in {folder / FILE_NAME}"


class StatedOrientations:
    def __init__(self) -> None:
        self._rows_in = cache(_read_rows)

    def of(self, file: CadFile) -> Orientation | None:
        """A table outside its archive comes before one inside."""
        depth = file.name.count("/")
        return self._nearest(file.location, depth) or self._nearest(file.path, depth)

    def _nearest(self, source: Path, depth: int) -> Orientation | None:
        """The nearest file with a row for the model, at most `depth` folders up. An exact name beats a pattern."""
        for folder in source.parents[: depth + 1]:
            rows, within = self._rows_in(folder / FILE_NAME), source.relative_to(folder)
            zips = [parent.as_posix() for parent in within.parents if parent.suffix.lower() == archives.SUFFIX]
            spellings = within.as_posix(), within.with_suffix("").as_posix(), source.name, source.stem, *zips
            names = set(map(_folded, spellings))
            exact = [key for key in rows if key in names]
            if matching := exact or [key for key in rows if any(fnmatchcase(name, key) for name in names)]:
                return _parse(rows[matching[-1]])
        return None


def _read_rows(path: Path) -> dict[str, Row]:
    rows = read_table(path, ("model", "up", "front"), ("turn",)) if path.exists() else []
    return {_folded(row.cells["model"]): row for row in rows if "model" in row.cells}


def _folded(name: str) -> str:
    """Windows spells a path with backslashes, and macOS an accent as a letter of its own."""
    return unicodedata.normalize("NFC", name).lower().replace("\\", "/")


def _parse(row: Row) -> Orientation:
    try:
        row.check_width()
        up, front = (_axis(row.cells.get(name, "")) for name in ("up", "front"))
        if up[-1] == front[-1]:
            raise SvpError("up and front must be different axes")
        return Orientation(up, front, row.number("turn") or 0.0)
    except SvpError as error:
        raise SvpError(f"{row.place}: {error}") from None


def _axis(text: str) -> str:
    """Spreadsheets put = or ' before a cell that starts with a sign."""
    tidy = re.sub(r"[\s=+']", "", text.upper()).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if (axis := "".join(sorted(tidy))) not in AXES:
        raise SvpError(f"'{text}' is not an axis: write X, Y, Z, -X, -Y or -Z (in a spreadsheet, Y- is the same as -Y)")
    return axis
