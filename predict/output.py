"""Predictions as a table, CSV or JSON Lines, written a row at a time."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TextIO

from predict.batch import Outcome
from predict.keypoints import Keypoint
from predict.prediction import Prediction, Status
from predict.search import Match
from viewpoint.boxes import Box
from viewpoint.errors import SvpError
from viewpoint.labels import Label

Record = dict[str, Any]
MATCH_FIELDS = ("azimuth", "elevation", "similarity", "cad", "view")
ANSWER_FIELDS = ("azimuth", "elevation", "tilt", "confidence", "status", "elevation_at_edge")
FIELDS = ("image", *Box._fields, *ANSWER_FIELDS, "similarity", "cad", "view", "error")
ROTATION_FIELDS = tuple(f"r{row}{column}" for row in "123" for column in "123")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    COCO = "coco"


@dataclass(frozen=True)
class Extras:
    """What a row holds beyond the usual."""

    top: int = 1
    keypoints: Sequence[str] = ()
    distribution: bool = False


def write_rows(form: Format, stream: TextIO, outcomes: Iterable[Outcome], extras: Extras) -> None:
    records = (to_record(label, result, extras) for label, result in outcomes)
    if form is Format.CSV:
        writer = csv.DictWriter(stream, _csv_fields(extras), extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(map(_csv_cells, records))
        return
    if form is Format.TABLE:
        print(_table_line(("azimuth", "elevation", "tilt", "confidence", "similarity"), "status", "image"), file=stream)
    for record in records:
        print(json.dumps(record) if form is Format.JSONL else _table_lines(record), file=stream, flush=True)


def to_record(label: Label, result: Prediction | SvpError, extras: Extras) -> Record:
    record: Record = dict.fromkeys(FIELDS) | {"image": label.image}
    if isinstance(result, SvpError):
        return record | (label.box._asdict() if label.box else {}) | {"status": Status.ERROR, "error": str(result)}
    record |= result.box._asdict() | _describe(result.match) | _angles(result)
    record |= {
        "tilt": None if result.tilt is None else round(result.tilt, 2),
        "confidence": round(result.confidence, 4),
        "status": result.status,
        "elevation_at_edge": result.elevation_at_edge,
        "modes": [{"azimuth": round(at, 2) % 360, "probability": round(share, 4)} for at, share in result.modes],
        "rotation": result.rotation.round(6).tolist(),
    }
    if extras.top > 1:
        record["neighbours"] = [_describe(match) for match in result.neighbours]
    if extras.distribution:
        record["distribution"] = result.distribution.round(6).tolist()
    if extras.keypoints:
        record["keypoints"] = {
            name: Keypoint(round(x, 2), round(y, 2), visible, round(score, 4))._asdict()
            for name, (x, y, visible, score) in result.keypoints.items()
        }
    return record


def _angles(view: Prediction | Match) -> Record:
    return {"azimuth": round(view.azimuth, 2) % 360, "elevation": round(view.elevation, 2)}


def _describe(match: Match) -> Record:
    return _angles(match) | {"similarity": round(match.similarity, 4), "cad": match.cad, "view": match.view}


def _table_line(cells: Sequence[str], status: str, note: str) -> str:
    widths = (7, 9, 5, 10, 10)
    text = "  ".join([*(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)), status.ljust(9), note])
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _table_lines(record: Record) -> str:
    def cells(view: Record) -> list[str]:
        digits = {"azimuth": 1, "elevation": 1, "tilt": 1, "confidence": 2, "similarity": 3}
        return ["-" if view.get(name) is None else f"{view[name]:.{count}f}" for name, count in digits.items()]

    notes = [] if record["cad"] is None else [f"like {record['cad']} #{record['view']}"]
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


def _csv_fields(extras: Extras) -> list[str]:
    ranks = range(1, extras.top + 1) if extras.top > 1 else ()
    return [
        *FIELDS,
        "other_azimuth",
        "other_probability",
        *ROTATION_FIELDS,
        *(f"{name}_{rank}" for rank in ranks for name in MATCH_FIELDS),
        *(f"{name}_{part}" for name in extras.keypoints for part in Keypoint._fields),
        *(f"p{degree}" for degree in range(360 if extras.distribution else 0)),
    ]


def _csv_cells(record: Record) -> Record:
    cells = dict(record)
    for mode in record.get("modes", ())[1:2]:
        cells |= {f"other_{name}": value for name, value in mode.items()}
    cells |= zip(ROTATION_FIELDS, (value for row in record.get("rotation", ()) for value in row), strict=False)
    for rank, view in enumerate(record.get("neighbours", ()), 1):
        cells |= {f"{name}_{rank}": value for name, value in view.items()}
    for name, point in record.get("keypoints", {}).items():
        cells |= {f"{name}_{part}": value for part, value in point.items()}
    cells |= {f"p{degree}": share for degree, share in enumerate(record.get("distribution", ()))}
    # A spreadsheet would run such text as a formula. With ./ in front, a path still names its file.
    for name, value in cells.items():
        if isinstance(value, str) and value.startswith(FORMULA_STARTS):
            cells[name] = ("./" if name == "image" else "'") + value
    return cells
