"""Boxes for the frames of one clip: a CSV table, or MOT or KITTI tracking text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from viewpoint.errors import SvpError, attempt
from viewpoint.formats import kitti
from viewpoint.formats.labels import parse_box
from viewpoint.formats.records import Failure
from viewpoint.formats.table import Row, read_table, read_text, read_words
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

COLUMNS = ("frame", *Box._fields)
MOT_COLUMNS, MOT_TRUTH_WORDS = ("frame", "track", "left", "top", "width", "height", "score"), 9
Placed = tuple[int, Detection]


@dataclass(frozen=True)
class TrackFile:
    path: Path
    frames: dict[int, list[Detection]]  # by their numbers from 0
    faults: list[str]  # of the lines that cannot be used

    @property
    def categories(self) -> set[str]:
        return {found.category for boxes in self.frames.values() for found in boxes}

    def only(self, categories: Collection[str]) -> "TrackFile":
        kept = {frame: [one for one in boxes if one.category in categories] for frame, boxes in self.frames.items()}
        return TrackFile(self.path, kept, self.faults)


def read_track_file(path: Path) -> TrackFile:
    """Raises SvpError if it holds no box."""
    frames, faults = defaultdict[int, list[Detection]](list), list[str]()
    for item in _items(path):
        if isinstance(item, str):
            faults.append(item)
        else:
            frames[item[0]].append(item[1])
    if not frames:
        raise SvpError(faults[0] if faults else f"{path}: holds no boxes")
    return TrackFile(path, dict(frames), faults)


def _items(path: Path) -> Iterator[Placed | str]:
    lines = read_words(path)
    if kitti.is_labels(lines) and "x1" not in read_text(path).lower():
        for label in kitti.parse_objects(lines, "", Path):
            if isinstance(label, Failure) or label.source.frame is None:
                yield f"{label.source.place}: not a KITTI tracking label: a frame, a track, a type and 14 numbers"
            elif label.detection.category != kitti.DONT_CARE:
                found = label.detection
                yield label.source.frame, Detection(found.box, found.category, found.score, _track(found.track))
        return
    words = [(place, re.split(r"\s*[,;]\s*|\s+", " ".join(line))) for place, line in lines]
    is_mot = bool(words) and all(re.fullmatch(r"[-+\d.e]*", word) for word in words[0][1]) and len(words[0][1]) >= 6
    rows = [_mot_row(*line) for line in words] if is_mot else read_table(path, COLUMNS, ("track", "category", "score"))
    for row in rows:
        if item := attempt(_from_mot if is_mot else _from_table, row):
            yield f"{row.place}: {item}" if isinstance(item, SvpError) else item


def _from_table(row: Row) -> Placed | None:
    row.check_width()
    if not (box := parse_box(row)):
        return None
    found = Detection(box, row.cells.get("category", "").lower(), row.number("score"), _track(_whole(row, "track")))
    return _frame(row, 0), found


def _mot_row(place: str, words: list[str]) -> Row:
    """In MOT's ground truth, a score of 0 marks a box that is to be ignored."""
    cells = dict(zip(MOT_COLUMNS, words, strict=False))
    return Row(place, cells | {"ignored": "yes" * (len(words) == MOT_TRUTH_WORDS and words[6] == "0")}, ";", False)


def _from_mot(row: Row) -> Placed | None:
    left, top, width, height, score = map(row.number, MOT_COLUMNS[2:])
    if left is None or top is None or width is None or height is None:
        raise SvpError(f"not a MOT line: {', '.join(MOT_COLUMNS)}")
    box, score = Box(left, top, left + width, top + height), score if score and score > 0 else None
    return None if row.cells["ignored"] else (_frame(row, 1), Detection(box, "", score, _track(_whole(row, "track"))))


def _frame(row: Row, first: int) -> int:
    if (number := _whole(row, "frame")) is None or number < first:
        raise SvpError(f"it needs a frame, and in this format they count from {first}")
    return number - first


def _whole(row: Row, name: str) -> int | None:
    if (value := row.number(name, may_be_thousands=True)) is not None and not value.is_integer():
        raise SvpError(f"{name} '{row.cells[name]}' is not a whole number")
    return None if value is None else int(value)


def _track(number: int | None) -> int | None:
    return None if number is None or number < 0 else number
