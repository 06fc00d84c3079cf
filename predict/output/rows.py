"""Predictions as a table, CSV or JSON Lines, written a row at a time."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TextIO

from predict.estimate.keypoints import Keypoint
from predict.jobs.outcomes import Outcome
from predict.output.records import FIELDS, Extras, Record, to_record
from predict.prediction import Status
from viewpoint.formats.table import as_text
from viewpoint.geometry.vehicles import Size
from viewpoint.running.terminal import printable

MATCH_FIELDS = ("azimuth", "elevation", "similarity", "cad", "view")
ROTATION_FIELDS = tuple(f"r{row}{column}" for row in "123" for column in "123")
# The columns of a CSV file into which these fields are spread. A pose's R is in ROTATION_FIELDS.
SPREAD_FIELDS = {"pose": ("tx", "ty", "tz"), "size": Size._fields}


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    COCO = "coco"
    KITTI = "kitti"
    BOP = "bop"


def write_rows(form: Format, stream: TextIO, outcomes: Iterable[Outcome], extras: Extras, headed: bool = True) -> None:
    stream.write(format_header(form, extras) * headed)
    for outcome in outcomes:
        stream.write(format_row(form, to_record(outcome, extras), extras))
        stream.flush()


def format_header(form: Format, extras: Extras) -> str:
    if form is Format.TABLE:
        return _table_line(("azimuth", "elevation", "tilt", "confidence", "similarity"), "status", "image") + "\n"
    return csv_line(csv_fields(extras)) if form is Format.CSV else ""


def format_row(form: Format, record: Record, extras: Extras) -> str:
    if form is Format.CSV:
        return csv_line(map(flattened(record).get, csv_fields(extras)))
    return (json.dumps(record) if form is Format.JSONL else _table_lines(record)) + "\n"


def image_cell(form: Format, name: str) -> str:
    """A picture's name as it is read back from a row."""
    return as_text(name, "./").encode(errors="backslashreplace").decode() if form is Format.CSV else name


def csv_line(cells: Iterable[object]) -> str:
    csv.writer(line := io.StringIO()).writerow(cells)  # with its own line ending, it also quotes a carriage return
    return line.getvalue().removesuffix("\r\n") + "\n"


def _table_line(cells: Sequence[str], status: str, note: str) -> str:
    widths = (7, 9, 5, 10, 10)
    text = "  ".join([*(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)), status.ljust(9), note])
    return printable(text)


def _table_lines(record: Record) -> str:
    def cells(view: Record) -> list[str]:
        digits = {"azimuth": 1, "elevation": 1, "tilt": 1, "confidence": 2, "similarity": 3}
        return ["-" if view.get(name) is None else f"{view[name]:.{count}f}" for name, count in digits.items()]

    phrases = {
        "frame": "frame {frame}",
        "track": "track {track}",
        "category": "{category} at {x1:.0f}, {y1:.0f}, {x2:.0f}, {y2:.0f}"
        if record["x1"] is not None
        else "{category}",
        "heading": "heading {heading:.0f}",
        "size": "{size[0]:.1f} m long",
        "distance": "{distance:.1f} m away" if record.get("size") else "distance {distance:.4g}",
        "speed_kmh": "{speed_kmh:.0f} km/h",
        "cad": "like {cad} #{view}",
    }
    notes = [phrase.format_map(record) for name, phrase in phrases.items() if record.get(name) is not None]
    if record["status"] is not Status.NO_OBJECT:
        notes += [f"or azimuth {mode['azimuth']:.0f}" for mode in record.get("modes", ())[1:]]
        notes += ["elevation at the model's edge"] if record["elevation_at_edge"] else []
    lines = [
        _table_line(cells(record), record["status"], record["image"] + (f"  ({'; '.join(notes)})" if notes else ""))
    ]
    for rank, view in enumerate(record.get("neighbours", ()), 1):
        lines.append(_table_line(cells(view), "", f"  neighbour {rank}: {view['cad']} #{view['view']}"))
    for name, point in record.get("keypoints", {}).items():
        shown = "visible" if point["visible"] else "hidden"
        note = f"  {name}: x {point['x']:.1f}, y {point['y']:.1f}, {shown}, score {point['score']:.2f}"
        lines.append(_table_line([""] * 5, "", note))
    return "\n".join(lines)


def csv_fields(extras: Extras) -> list[str]:
    ranks = range(1, extras.top + 1) if extras.top > 1 else ()
    return [
        *FIELDS,
        "other_azimuth",
        "other_probability",
        *ROTATION_FIELDS,
        *(f"{name}_{rank}" for rank in ranks for name in MATCH_FIELDS),
        *(f"{name}_{part}" for name in extras.keypoints for part in Keypoint._fields),
        *(f"p{degree}" for degree in range(360 if extras.distribution else 0)),
        *(column for name in extras.fields[len(FIELDS) :] for column in SPREAD_FIELDS.get(name, [name])),
    ]


def flattened(record: Record) -> Record:
    """By the names of a CSV file's columns."""
    cells = dict(record)
    for mode in record.get("modes", ())[1:2]:
        cells |= {f"other_{name}": value for name, value in mode.items()}
    cells |= zip(ROTATION_FIELDS, (value for row in record.get("rotation", ()) for value in row), strict=False)
    cells |= zip(SPREAD_FIELDS["pose"], (record.get("pose") or {}).get("t", ()), strict=False)
    cells |= zip(SPREAD_FIELDS["size"], record.get("size") or (), strict=False)
    for rank, view in enumerate(record.get("neighbours", ()), 1):
        cells |= {f"{name}_{rank}": value for name, value in view.items()}
    for name, point in record.get("keypoints", {}).items():
        cells |= {f"{name}_{part}": value for part, value in point.items()}
    cells |= {f"p{degree}": share for degree, share in enumerate(record.get("distribution", ()))}
    texts = {name: value for name, value in cells.items() if isinstance(value, str)}
    return cells | {name: as_text(text, "./" if name in {"image", "clip"} else "'") for name, text in texts.items()}
