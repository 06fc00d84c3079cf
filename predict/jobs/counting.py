"""The file of `--tracks`. A stream's gets each track as it ends, and any other appears whole."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from predict.jobs.outcomes import Outcome
from predict.output.appending import appending
from predict.output.records import Extras, Record, to_record
from predict.output.rows import Format, flattened
from predict.output.tracks import Tracks, read_back
from predict.video.linking import PATIENCE
from viewpoint.errors import SvpError
from viewpoint.running.outputs import Outputs


class Counting:
    def __init__(self, file: TextIO, tracks: Tracks, extras: Extras) -> None:
        self._file, self._tracks, self._extras = file, tracks, extras

    def passing(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        for outcome in outcomes:
            yield outcome
            self._add([flattened(to_record(outcome, self._extras))])

    def add_file(self, path: Path, form: Format) -> None:
        try:
            self._add(read_back(path, form))
        except (ValueError, KeyError, TypeError) as error:
            raise SvpError(f"{path}: its rows have been edited so that their tracks cannot be summed up") from error

    def _add(self, rows: Iterable[Record]) -> None:
        for lines in filter(None, map(self._tracks.add, rows)):
            print(lines, end="", file=self._file, flush=True)


@contextmanager
def counting(path: Path, extras: Extras, are_given: bool) -> Iterator[Counting]:
    """Tracks that `are_given` may have gaps of any length."""
    form = Format.JSONL if path.suffix.lower() in {".jsonl", ".ndjson"} else Format.CSV
    tracks = Tracks(form, extras, math.inf if are_given else PATIENCE)
    with appending(path, tracks.header, '{"clip": ') if extras.clock else _replacing(path, tracks.header) as file:
        yield Counting(file, tracks, extras)
        file.write(tracks.finish())


@contextmanager
def _replacing(path: Path, header: str) -> Iterator[TextIO]:
    with (
        Outputs(path.parent).writing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.write(header)
        yield file
