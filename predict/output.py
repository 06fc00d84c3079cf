"""Predictions as a table, CSV or JSON Lines, written a row at a time."""

import csv
import json
from collections.abc import Callable
from enum import StrEnum
from typing import Any, TextIO

from predict.predictor import Prediction
from predict.search import Match
from viewpoint.boxes import Box
from viewpoint.errors import SvpError
from viewpoint.labels import Label

Record = dict[str, Any]
MATCH_FIELDS = ("azimuth", "elevation", "similarity", "cad", "view")
FIELDS = ("image", *Box._fields, *MATCH_FIELDS, "status", "error")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


def to_record(label: Label, result: Prediction | SvpError, top: int) -> Record:
    record: Record = dict.fromkeys(FIELDS) | {"image": label.image}
    if isinstance(result, SvpError):
        return record | (label.box._asdict() if label.box else {}) | {"status": "error", "error": str(result)}
    record |= result.box._asdict() | _describe(result.match) | _angles(result) | {"status": "ok"}
    return record | ({"neighbours": [_describe(match) for match in result.neighbours]} if top > 1 else {})


def _angles(view: Prediction | Match) -> Record:
    return {"azimuth": round(view.azimuth, 2) % 360, "elevation": round(view.elevation, 2)}


def _describe(match: Match) -> Record:
    return _angles(match) | {"similarity": round(match.similarity, 4), "cad": match.cad, "view": match.view}


def start_output(form: Format, stream: TextIO, top: int) -> Callable[[Record], object]:
    """Write the header, and return the function that writes a row."""
    if form is Format.JSONL:
        return lambda record: print(json.dumps(record), file=stream, flush=True)
    if form is Format.TABLE:
        print(f"{'azimuth':>7}  {'elevation':>9}  {'similarity':>10}  {'nearest render':<28}  image", file=stream)
        return lambda record: print(_table_lines(record), file=stream, flush=True)
    ranks = range(1, top + 1) if top > 1 else ()
    fields = [*FIELDS, *(f"{name}_{rank}" for rank in ranks for name in MATCH_FIELDS)]
    writer = csv.DictWriter(stream, fields, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    return lambda record: writer.writerow(_csv_cells(record))


def _table_lines(record: Record) -> str:
    def line(view: Record, note: str) -> str:
        render = f"{view['cad']} #{view['view']}"
        text = f"{view['azimuth']:7.1f}  {view['elevation']:9.1f}  {view['similarity']:10.3f}  {render:<28}  {note}"
        return "".join(letter if letter.isprintable() else "?" for letter in text)

    if record["error"]:
        return f"{'-':>7}  {'-':>9}  {'-':>10}  {'error':<28}  {record['image']!r}"
    neighbours = (line(view, f"  neighbour {rank}") for rank, view in enumerate(record.get("neighbours", ()), 1))
    return "\n".join([line(record, record["image"]), *neighbours])


def _csv_cells(record: Record) -> Record:
    cells = dict(record)
    for rank, view in enumerate(record.get("neighbours", ()), 1):
        cells |= {f"{name}_{rank}": value for name, value in view.items()}
    # A spreadsheet would run such text as a formula. With ./ in front, a path still names its file.
    for name, value in cells.items():
        if isinstance(value, str) and value.startswith(FORMULA_STARTS):
            cells[name] = ("./" if name == "image" else "'") + value
    return cells
