"""One row for each vehicle, summed up from its rows in the frames."""

import csv
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from predict.output.records import Extras, Record
from predict.output.rows import Format, csv_line, flattened
from viewpoint.geometry.vehicles import Size

ENDS, AT_ENDS = ("first", "last"), ("frame", "time", "x", "y", "azimuth")
# Of these, a track has the median, to so many decimals.
MEDIANS = {"confidence": 2, "speed_kmh": 1} | dict.fromkeys(Size._fields, 2)


class _Summary:
    """It counts each rounded value, so a car that is parked for a month takes no more room than one that passes."""

    def __init__(self, row: Record) -> None:
        self.first = self.last = row
        self._counts = defaultdict[str, Counter](Counter)

    def add(self, row: Record) -> None:
        self.last = row
        self._counts["status"][str(row["status"])] += 1
        for name, digits in MEDIANS.items():
            if row.get(name) not in (None, ""):
                self._counts[name][round(float(row[name]), digits)] += 1

    def record(self) -> Record:
        record = {name: self.last.get(name) for name in ("clip", "category")} | {"track": int(self.last["track"])}
        record |= {"frames": self._counts["status"].total(), "status": self._counts["status"].most_common(1)[0][0]}
        for end, row in zip(ENDS, (self.first, self.last), strict=True):
            x1, y1, x2, y2 = (float(row[name]) for name in ("x1", "y1", "x2", "y2"))
            values: Record = {"frame": int(row["frame"]), "x": round((x1 + x2) / 2, 1), "y": round((y1 + y2) / 2, 1)}
            values |= {name: float(row[name]) for name in ("time", "azimuth")} | {"clock": row.get("clock")}
            record |= {f"{end}_{name}": value for name, value in values.items()}
        return record | {name: _median(self._counts[name]) for name in MEDIANS}


class Tracks:
    """A track is over when it has had no row for `patience` seconds, nor in two frames, or when its clip is."""

    def __init__(self, form: Format, extras: Extras, patience: float) -> None:
        at_ends = (f"{end}_{name}" for name in AT_ENDS + ("clock",) * extras.clock for end in ENDS)
        medians = ("confidence", *("speed_kmh",) * extras.headings, *Size._fields * ("size" in extras.fields))
        self._fields = ["clip", "track", "category", "frames", *at_ends, "status", *medians]
        self._form, self._patience, self._open = form, patience, dict[Any, _Summary]()
        self._clip, self._times = None, [-math.inf] * 3
        self.header = csv_line(self._fields) if form is Format.CSV else ""

    def add(self, row: Record) -> str:
        """The lines of the tracks that are over by this row, which is flat, as in a CSV file."""
        lines, self._clip = self.finish() if row.get("clip") != self._clip else "", row.get("clip")
        if any(row.get(name) in (None, "") for name in ("track", "time", "azimuth")):
            return lines
        if (time := float(row["time"])) > self._times[-1]:
            self._times = [*self._times[1:], time]
            lines += self._ended(min(self._times[1] - self._patience, self._times[0]))
        self._open.setdefault(row["track"], _Summary(row)).add(row)
        return lines

    def finish(self) -> str:
        self._times = [-math.inf] * 3
        return self._ended(math.inf)

    def _ended(self, time: float) -> str:
        over = [track for track, summary in self._open.items() if float(summary.last["time"]) < time]
        records = [self._open.pop(track).record() for track in over]
        if self._form is Format.CSV:
            return "".join(csv_line(map(record.get, self._fields)) for record in records)
        return "".join(json.dumps({name: record[name] for name in self._fields}) + "\n" for record in records)


def read_back(path: Path, form: Format) -> Iterator[Record]:
    """The flat rows of a file that `--output` has written."""
    with path.open(encoding="utf-8-sig", newline="") as lines:
        records: Iterable[Record] = (flattened(json.loads(line)) for line in lines if line.strip())
        yield from csv.DictReader(lines) if form is Format.CSV else records


def _median(counts: Mapping[float, int]) -> float | None:
    if not (values := sorted(counts)):
        return None
    reached = np.cumsum([counts[value] for value in values])
    return values[int(np.searchsorted(reached, reached[-1] / 2))]
