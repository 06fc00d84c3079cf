"""The labels.csv that the page saves to. Rows and columns that it does not know stay as they are."""

import csv
from pathlib import Path

from filelock import FileLock

from viewpoint.formats.labels import COLUMNS, parse_label
from viewpoint.formats.records import Annotation, Failure
from viewpoint.formats.table import Table, as_text
from viewpoint.geometry.boxes import Box
from viewpoint.running.atomic import atomic_path

SAVED_COLUMNS = (*COLUMNS, "tilt", "occluded", "confirmed")


class LabelFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "labels.csv"

    def labels(self) -> list[Annotation | Failure]:
        return list(self._by_line(self._table()).values())

    def save(self, label: Annotation, replacing: Annotation | Failure | None) -> None:
        """In the place of the row with the picture and the box of `replacing`, or else at the end."""
        with FileLock(self.path.with_name(".labels.lock")):  # read again under it: another tab may have saved since
            table = self._table()
            lines, same = table.lines, replacing and _identity(replacing)
            at = next((at for at, saved in self._by_line(table).items() if _identity(saved) == same), None)
            header = lines[table.header_at]
            if added := [name for name in SAVED_COLUMNS if name not in table.header]:
                header += [""] * (max(map(len, lines[table.header_at :])) - len(header)) + added
            if at is None:
                lines.append(row := [])
            else:
                row = lines[at]
            row += [""] * (len(header) - len(row))
            mark = "," if table.separator == ";" else "."
            for name, value in _cells(label).items():
                row[table.header.index(name)] = (
                    value if isinstance(value, str) else f"{round(value, 2):g}".replace(".", mark)
                )
            with atomic_path(self.path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=table.separator, lineterminator="\n").writerows(lines)

    def _table(self) -> Table:
        if self.path.exists() and self.path.stat().st_size:
            return Table.read(self.path, ["image"])
        return Table(self.path, ",", [list(SAVED_COLUMNS)], 0)

    def _by_line(self, table: Table) -> dict[int, Annotation | Failure]:
        return {at: parse_label(row, self.path.parent) for at, row in table.rows().items()}


def _identity(label: Annotation | Failure) -> tuple[Path, Box | None]:
    return label.source.path, label.detection.box


def _cells(label: Annotation) -> dict[str, str | float]:
    assert label.detection.box and label.viewpoint
    angles = {name: "" if angle is None else angle for name, angle in label.viewpoint._asdict().items()}
    marks = {"occluded": label.occluded, "confirmed": "yes" if label.confirmed else "no"}
    return label.detection.box._asdict() | angles | marks | {"image": as_text(label.source.name, "./")}
