"""A file of rows that a run carries on after a kill, with no row lost or doubled."""

import csv
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

from predict.jobs.outcomes import Request
from predict.output.records import Record
from predict.output.rows import Format
from predict.prediction import Status
from viewpoint.errors import SvpError
from viewpoint.formats.records import Failure
from viewpoint.formats.table import as_text
from viewpoint.running.atomic import atomic_path, locked


@dataclass
class RowFile:
    path: Path
    form: Format
    grouped: bool  # whether one input can have several rows
    done: int = 0  # inputs that an earlier run finished
    failures: int = 0  # among its rows

    @contextmanager
    def appending(self, settings: dict[str, Any]) -> Iterator[TextIO]:
        """A hidden note beside the file keeps the `settings` that its rows depend on, and its size once finished."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        note, state = self.path.with_name(f".{self.path.name}.svp"), json.loads(json.dumps(settings, default=str))
        with locked(note.with_suffix(".lock"), self.path):
            if self.path.exists() and (size := self.path.stat().st_size):
                if not note.exists():
                    raise SvpError(f"{self.path}: SVP did not write it, and will not replace it; name another file")
                earlier = json.loads(note.read_text())
                if changed := [name for name in state if earlier.get(name) != state[name]]:
                    raise SvpError(
                        f"{self.path}: its rows are for another {changed[0]}; delete it or name another file"
                    )
                if earlier.get("finished") != size:
                    os.truncate(self.path, self._sound_size())
            _write_note(note, state)
            with self.path.open("a", encoding="utf-8", errors="backslashreplace", newline="") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            _write_note(note, state | {"finished": self.path.stat().st_size})

    def pending(self, labels: Iterable[Request | Failure]) -> Iterator[Request | Failure]:
        """Those without rows. While the inputs keep their order, the file is read in step, so memory stays flat."""
        names, ahead = self._finished_inputs(), Counter[str]()
        # Two groups of rows for one photo could not be told from one.
        for label in (
            (next(same) for _, same in groupby(labels, lambda item: item.source.name)) if self.grouped else labels
        ):
            name = _as_written(label.source.name)
            while name not in ahead and (following := next(names, None)) is not None:
                ahead[following] += 1
            if name in ahead:
                self.done += 1
                ahead[name] -= 1
                if not ahead[name]:
                    del ahead[name]
            else:
                yield label

    def _finished_inputs(self) -> Iterator[str]:
        last = None
        for record, _ in self._records():
            self.failures += record["status"] == Status.ERROR
            if not self.grouped or record["image"] != last:
                yield _as_written(last := record["image"])

    def _sound_size(self) -> int:
        """Up to the last whole row or, where rows come in groups, to the start of the last group."""
        last, start, end = None, 0, 0
        for record, row_end in self._records():
            last, start, end = record["image"], start if record["image"] == last else end, row_end
        return start if self.grouped else end

    def _records(self) -> Iterator[tuple[Record, int]]:
        """Each whole row, and the byte at which it ends."""
        with self.path.open("rb") as file:
            lines = (line.decode() for line in file if line.endswith(b"\n"))
            try:
                for record in csv.DictReader(lines, strict=True) if self.form is Format.CSV else map(json.loads, lines):
                    yield {name: record[name] for name in ("image", "status")}, file.tell()
            except (csv.Error, ValueError, KeyError, TypeError) as error:
                if file.read(1) or not isinstance(error, csv.Error):  # a kill can only cut the last row short
                    raise SvpError(f"{self.path}: it has been changed since SVP wrote it; name another file") from error


def _as_written(image: str) -> str:
    return as_text(image, "./").encode(errors="backslashreplace").decode()


def _write_note(path: Path, state: dict[str, Any]) -> None:
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(state))
