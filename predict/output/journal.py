"""The hidden journal beside a file of rows, which says what each row answers and how SVP wrote it."""

import csv
import json
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from predict.output.rows import Format
from viewpoint.errors import SvpError


class Entry(NamedTuple):
    """Written just before its row."""

    image: str  # the row's cell
    source: str  # the file, by its one name
    request: str  # a digest of that file's state and of what was asked about it
    group: int  # shared by the rows that one request gave
    failed: bool
    length: int  # of the row, in bytes
    checksum: int


class Row(NamedTuple):
    """As it stands in the file now."""

    image: str | None  # None for a header or a blank line
    length: int
    checksum: int


def read_journal(path: Path) -> tuple[dict, list[Entry], bool]:
    """The settings, the entries, and whether the last group of them is known to be whole."""
    lines: list[Any] = []
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):  # cut short by a kill
                lines.append(Entry(*value) if isinstance(value := json.loads(line), list) else value)
    return lines[0] if lines else {}, [line for line in lines if isinstance(line, Entry)], lines[-1:] == [None]


def read_rows(path: Path, form: Format, fields: Sequence[str]) -> Iterator[Row]:
    """Every byte of the file is in one of them. Raises SvpError if its columns are no longer `fields`."""
    taken = bytearray()

    def lines() -> Iterator[str]:
        with path.open("rb") as file:
            for line in file:
                taken.extend(line)
                yield line.decode("utf-8-sig", "replace")

    try:
        for number, cells in enumerate(csv.reader(lines()) if form is Format.CSV else map(_image_cell, lines())):
            header = form is Format.CSV and number == 0
            if header and cells[: len(fields)] != list(fields) and not ",".join(fields).encode().startswith(taken):
                raise csv.Error
            yield Row(cells[0] if cells and not header else None, len(taken), zlib.crc32(taken))
            taken.clear()
    except csv.Error:
        raise SvpError(f"{path}: its columns have been changed since SVP wrote it; name another file") from None


def pair(rows: Sequence[Row], entries: Sequence[Entry]) -> list[Entry | None]:
    """Each row's entry: by its bytes or, if someone has edited the row, by its picture's name."""
    numbers: list[int | None] = [None] * len(rows)
    for key in (lambda item: (item.image, item.checksum), lambda item: item.image):
        waiting, paired = defaultdict[object, deque[int]](deque), set(numbers)
        for number, entry in enumerate(entries):
            if number not in paired:
                waiting[key(entry)].append(number)
        for at, row in enumerate(rows):
            if numbers[at] is None and (alike := waiting.get(key(row))):
                numbers[at] = alike.popleft()
    return [None if number is None else entries[number] for number in numbers]


def _image_cell(line: str) -> list[str]:
    try:
        return [str(json.loads(line)["image"])]
    except (ValueError, KeyError, TypeError):
        return []
