"""The labels.csv that the page saves to. Each change names its row, and the version of the photo's rows that it saw."""

import os
import posixpath
import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, FiniteFloat

from viewpoint.errors import SvpError
from viewpoint.formats.labels import COLUMNS
from viewpoint.formats.table import Row, as_text
from viewpoint.formats.table_editor import TableEditor
from viewpoint.running.atomic import atomic_path
from viewpoint.running.outputs import one_name

NUMBERS = (*COLUMNS[1:], "tilt")
SAVED_COLUMNS = ("image", *NUMBERS, "occluded", "confirmed")
LARGEST_FILE = 20 * 2**20
LOCK_SECONDS = 5


class StaleVersionError(SvpError):
    """Another tab or program has changed the photo's rows."""


class Values(BaseModel, extra="forbid"):
    """Only those that are given are written. None empties a cell."""

    x1: FiniteFloat | None = None
    y1: FiniteFloat | None = None
    x2: FiniteFloat | None = None
    y2: FiniteFloat | None = None
    azimuth: FiniteFloat | None = None
    elevation: FiniteFloat | None = Field(default=None, ge=-90, le=90)
    tilt: FiniteFloat | None = None
    occluded: bool = False
    confirmed: bool = False
    category: str = ""


class Change(BaseModel, extra="forbid"):
    photo: str
    version: list[str]  # the photo's rows, as they were spelt when they were read
    action: Literal["insert", "replace", "remove"]
    row: int = Field(ge=0)  # among the photo's
    values: Values = Values()
    # Undoing puts a row back as it was spelt, and where it stood among the file's records.
    text: str | None = None
    at: int | None = None


@dataclass(frozen=True)
class SavedRow:
    at: int  # among the file's records
    text: str
    row: Row


@dataclass(frozen=True)
class _Snapshot:
    editor: TableEditor

    @cached_property
    def rows(self) -> dict[str, list[SavedRow]]:
        table, by_photo = self.editor.table, defaultdict[str, list[SavedRow]](list)
        for at, row in table.rows().items():
            name = _photo_name(row.cells.get("image", ""), table.path.parent)
            by_photo[name].append(SavedRow(at, self.editor.texts[at], row))
        return dict(by_photo)

    @cached_property
    def decimal_mark(self) -> str:
        """The file's, or if it has none yet, the one that goes with its separator."""
        cells = (saved.row.cells.get(name, "") for rows in self.rows.values() for saved in rows for name in NUMBERS)
        # A mark before exactly three digits may be one of thousands.
        marks = (found[1] for cell in cells if (found := re.fullmatch(r"-?\d+([.,])(?!\d{3}$)\d+", cell)))
        return next(marks, "," if self.editor.table.separator == ";" else ".")


class LabelFile:
    """Safe to share between threads, and the file between processes."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "labels.csv"
        self._last: tuple[bytes, _Snapshot] | None = None

    def rows(self) -> dict[str, list[SavedRow]]:
        """By their photo's name within the folder."""
        return self._read().rows

    def apply(self, change: Change, check: Callable[[Row], None]) -> list[SavedRow]:
        """The photo's rows afterwards. `check` may refuse the row that new values make. A repeat changes nothing."""
        try:
            with FileLock(self.path.with_name(".labels.lock"), LOCK_SECONDS):
                return self._apply(self._read(), change, check)
        except Timeout:
            raise SvpError(f"{self.path}: another program is saving it; try again") from None

    def _apply(self, before: _Snapshot, change: Change, check: Callable[[Row], None]) -> list[SavedRow]:
        rows = before.rows.get(change.photo, [])
        if change.row >= len(change.version) + (change.action == "insert"):
            raise SvpError(f"{change.photo}: it has no row {change.row + 1}")
        if (version := [saved.text for saved in rows]) != change.version:
            if version == _outcome(before, change):
                return rows
            raise StaleVersionError(f"{change.photo}: its rows were changed in another tab or program")
        after = _Snapshot(_edited(before, change))
        changed = after.rows.get(change.photo, [])
        if len(changed) - len(rows) != {"insert": 1, "replace": 0, "remove": -1}[change.action]:
            raise SvpError(f"{change.photo}: the new row does not name this photo")
        if change.action != "remove" and change.text is None:
            check(changed[change.row].row)
        self._write(after)
        return changed

    def _read(self) -> _Snapshot:
        size = self.path.stat().st_size if self.path.exists() else 0
        if size > LARGEST_FILE:
            raise SvpError(f"{self.path}: larger than the limit of {LARGEST_FILE >> 20} MB; split the folder")
        contents = self.path.read_bytes() if size else (",".join(SAVED_COLUMNS) + "\n").encode()
        if (last := self._last) is None or last[0] != contents:
            editor = TableEditor.parse(self.path, contents, ["image"])
            editor.table.check_named_once(SAVED_COLUMNS)
            self._last = last = contents, _Snapshot(editor)
        return last[1]

    def _write(self, snapshot: _Snapshot) -> None:
        target, contents = self.path.resolve(), snapshot.editor.contents  # a link stays a link
        if target.exists() and not os.access(target, os.W_OK):
            raise SvpError(f"{self.path}: it is read-only")
        with atomic_path(target) as partial:
            partial.write_bytes(contents)
            if target.exists():
                shutil.copymode(target, partial)
        self._last = contents, snapshot


def can_be_named(photo: str) -> bool:
    """Whether a row would be read back as this photo's. A backslash is read as Windows' separator."""
    return not re.search(r"[\\\r\ud800-\udfff]", photo)


def _photo_name(cell: str, folder: Path) -> str:
    name = posixpath.normpath(cell.replace("\\", "/"))
    if name.startswith("../") or os.path.isabs(name):  # noqa: PTH117  pathlib is too slow for every row
        return Path(one_name(folder / name, folder)).as_posix()
    return name


def _edited(snapshot: _Snapshot, change: Change) -> TableEditor:
    editor, rows = snapshot.editor, snapshot.rows.get(change.photo, [])
    if change.action == "remove":
        return editor.removed(rows[change.row].at)
    if change.action == "replace":
        editor, text = _spelt(snapshot, change, rows[change.row].text)
        return editor.replaced(rows[change.row].at, text)
    editor, text = _spelt(snapshot, change, "")
    # Whatever has moved in the file, the row keeps its place among its photo's.
    first = (rows[change.row - 1].at if change.row else editor.table.header_at) + 1
    last = rows[change.row].at if change.row < len(rows) else len(editor.texts)
    return editor.inserted(last if change.at is None else min(max(change.at, first), last), text)


def _spelt(snapshot: _Snapshot, change: Change, old: str) -> tuple[TableEditor, str]:
    """The file with any columns that the row needs, and the row's new text."""
    if change.text is not None:
        return snapshot.editor, change.text
    values, header = change.values.model_dump(exclude_unset=True), snapshot.editor.table.header
    cells = {name: _cell(name, value, snapshot.decimal_mark) for name, value in values.items()}
    if change.action == "insert":
        cells["image"] = f"./{change.photo}" if change.photo[0].isspace() else as_text(change.photo, "./")
    # No column is added only to say that something is unknown, or not occluded.
    needless = {name for name, cell in cells.items() if not cell or (name, cell) == ("occluded", "0")} - set(header)
    cells = {name: cell for name, cell in cells.items() if name not in needless}
    editor = snapshot.editor.with_columns(cells)
    return editor, editor.filled(old, cells)


def _cell(name: str, value: float | bool | str | None, decimal_mark: str) -> str:
    if isinstance(value, bool):
        return ("no", "yes")[value] if name == "confirmed" else str(int(value))
    if isinstance(value, float):
        return f"{value:z.2f}".rstrip("0").rstrip(".").replace(".", decimal_mark)
    return as_text(value or "")


def _outcome(snapshot: _Snapshot, change: Change) -> list[str]:
    """The version that a change leads to. If the file is at it already, only the change's answer was lost."""
    before, after = change.version[: change.row], change.version[change.row + (change.action != "insert") :]
    if change.action == "remove":
        return before + after
    old = change.version[change.row] if change.action == "replace" else ""
    return [*before, _spelt(snapshot, change, old)[1], *after]
