"""A file of rows that later runs carry on: no row is lost or doubled, and none that someone has edited is removed."""

import hashlib
import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

from predict.jobs.outcomes import Outcome, Request
from predict.output.journal import Entry, Row, pair, read_journal, read_rows
from predict.output.records import Extras, to_record
from predict.output.rows import Format, csv_fields, format_header, format_row, image_cell
from viewpoint.errors import SvpError
from viewpoint.formats.photo import is_picture
from viewpoint.formats.records import Failure, Source
from viewpoint.running.atomic import atomic_path, clear_leftovers, locked, naming_full_disk, shortened
from viewpoint.running.outputs import one_name
from viewpoint.running.terminal import log

Requests = Iterable[Request | Failure]


class RowFile:
    def __init__(self, path: Path, form: Format, extras: Extras, settings: dict[str, Any], grouped: bool) -> None:
        """Its rows depend on `settings`. It is `grouped` if one request can have several rows."""
        self.path, self._form, self._extras, self._grouped = path, form, extras, grouped
        self._journal = path.with_name(shortened(f".{path.name}", ".svp"))
        self._settings = json.loads(json.dumps(settings, default=str))
        self._requests: dict[tuple[str, str], tuple[str, str]] = {}  # the source and digest of each that is under way
        self._asked = set[str]()  # this run's requests
        self._tried: dict[str, bool] = {}  # and its sources, with whether each has a result
        self.had_rows, self.skipped = False, 0

    def carry_on(self, requests: Requests, predict: Callable[[Requests], Iterable[Outcome]]) -> None:
        """Add rows for what is new, changed or failed, and then remove the rows that those replace."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with locked(self._journal.with_suffix(".lock"), self.path):
            for name in (self.path.name, self._journal.name):
                clear_leftovers(self.path.parent, name)
            earlier = self._open()
            self.had_rows, first_group = bool(earlier), max((entry.group for entry in earlier), default=0) + 1
            failed = {entry.group for entry in earlier if entry.failed}
            done = {entry.request: entry.group for entry in earlier if entry.group not in failed}
            self._append(predict(self._pending(requests, done)), first_group)
            fruitful = {entry.group for entry in earlier if not entry.failed}
            current = {group for request, group in done.items() if request in self._asked}
            replaced = {entry.group for entry in earlier if self._is_replaced(entry, entry.group in fruitful)}
            if replaced - current:
                self._keep(*self._paired(read_journal(self._journal)[1]), dropped=replaced - current)

    def _open(self) -> list[Entry]:
        """Clear away what a kill left unfinished, and return the entries of the rows that stay."""
        written = self.path.exists() and self.path.stat().st_size
        if written and not self._journal.exists():
            raise SvpError(f"{self.path}: SVP did not write it, and will not replace it; name another file")
        settings, entries, closed = read_journal(self._journal) if written else ({}, [], True)
        if changed := [name for name, value in self._settings.items() if written and settings.get(name) != value]:
            if entries or self.path.read_bytes().count(b"\n") > (self._form is Format.CSV):
                raise SvpError(f"{self.path}: its rows are for another {changed[0]}; delete it or name another file")
            written = False  # it has only a header
        if not written:
            self.path.write_bytes(b"")
        rows, paired = self._paired(entries)
        unfinished = _cut_off(entries, paired) + entries[-1:] * (self._grouped and not closed)
        return self._keep(rows, paired, dropped={entry.group for entry in unfinished})

    def _paired(self, entries: list[Entry]) -> tuple[list[Row], list[Entry | None]]:
        rows = list(read_rows(self.path, self._form, csv_fields(self._extras)))
        paired = pair(rows, entries)
        if rows:
            # The lengths of what the last row may have been going to be.
            lengths = [entry.length for entry in (*_cut_off(entries, paired), paired[-1]) if entry]
            header = len(format_header(self._form, self._extras)) if len(rows) == 1 else 0
            if self._is_torn(rows[-1], max([header, *lengths])):
                os.truncate(self.path, sum(row.length for row in rows[:-1]))
                return rows[:-1], paired[:-1]
        return rows, paired

    def _is_torn(self, row: Row, whole_length: int) -> bool:
        """Whether the file ends in mid-row. An editor may leave out the last line's end too, and that is put back."""
        with self.path.open("r+b") as file:
            file.seek(-row.length, os.SEEK_END)
            ended = (text := file.read()).endswith(b"\n")
            in_quotes = self._form is Format.CSV and text.count(b'"') % 2
            if row.length < whole_length and (in_quotes or not ended):
                return True
            file.write(b"" if ended else b"\n")
            return False

    def _keep(self, rows: list[Row], entries: list[Entry | None], dropped: set[int]) -> list[Entry]:
        """Leave out some groups, but for their edited rows."""
        pairs = list(zip(rows, entries, strict=True))
        kept = [not entry or entry.group not in dropped or entry.checksum != row.checksum for row, entry in pairs]
        if not all(kept):
            with atomic_path(self.path.resolve()) as partial, self.path.open("rb") as old, partial.open("wb") as new:
                for row, keep in zip(rows, kept, strict=True):
                    new.write(old.read(row.length) * keep)
                new.write(old.read())
                partial.chmod(self.path.stat().st_mode)
        for entry in filter(None, compress(entries, kept)):
            if entry.group in dropped:
                log.warning("%s: an old row of %s stays, as it has been edited", self.path, entry.image)
        left = [entry for entry in entries if entry and entry.group not in dropped]
        with atomic_path(self._journal) as partial, partial.open("w") as journal:
            journal.writelines(json.dumps(line) + "\n" for line in (self._settings, *left, None))
        return left

    def _pending(self, requests: Requests, done: dict[str, int]) -> Iterator[Request | Failure]:
        times = Counter[str]()
        for item in requests:
            source = one_name(item.source.path, self.path.parent)
            request = _digest([source, _state(item.source.path), item.detection, getattr(item, "camera", None)])
            if item.source.place:  # a file of boxes may repeat one, and gets a row for each
                times[request] += 1
                request += f"-{times[request]}"
            if request in done:
                self._tried[source] = True
                self.skipped += request not in self._asked
            elif request not in self._asked:
                self._requests[item.source.name, item.source.place] = source, request
                yield item
            self._asked.add(request)

    def _append(self, outcomes: Iterable[Outcome], group: int) -> None:
        current: Source | None = None
        with naming_full_disk(self.path), self.path.open("ab") as file, self._journal.open("a") as journal:
            file.write(b"" if file.tell() else format_header(self._form, self._extras).encode())
            for outcome in outcomes:
                if not current or (current.name, current.place) != (outcome.source.name, outcome.source.place):
                    current, group = outcome.source, group + 1
                    source, request = self._requests.pop((current.name, current.place))
                record, failed = to_record(outcome, self._extras), isinstance(outcome, Failure)
                row = format_row(self._form, record, self._extras).encode(errors="backslashreplace")
                entry = Entry(
                    image_cell(self._form, current.name), source, request, group, failed, len(row), zlib.crc32(row)
                )
                print(json.dumps(entry), file=journal, flush=True)
                file.write(row)
                file.flush()
                self._tried[source] = self._tried.get(source) or not failed
            file.flush()
            os.fsync(file.fileno())
            print("null", file=journal)

    def _is_replaced(self, entry: Entry, has_results: bool) -> bool:
        """Results give way only to results. Failures also give way to another try, or go when their files do."""
        if has_results:
            return self._tried.get(entry.source, False)
        return entry.source in self._tried or not os.path.exists(self.path.parent / entry.source)  # noqa: PTH110


def _cut_off(entries: list[Entry], paired: list[Entry | None]) -> list[Entry]:
    """Those whose rows are missing from the end. Any others that are missing were deleted on purpose."""
    present = Counter(filter(None, paired))
    furthest = max((entry.group for entry in present), default=0)
    return [entry for entry in Counter(entries) - present if entry.group >= furthest]


def _state(path: Path) -> object:
    """What changes when a photo, a clip or a folder's frame is replaced."""
    with suppress(OSError, ValueError):
        files = sorted(filter(is_picture, path.iterdir())) if path.is_dir() else [path]
        return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
    return None


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=10).hexdigest()
