"""labels.csv: a box, and perhaps its viewpoint, in each row."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.table import Row, read_table
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.lens import Lens
from viewpoint.running.terminal import log

COLUMNS = ("image", *Box._fields, "azimuth", "elevation")
VEHICLES = ("car", "van", "truck", "bus")


@dataclass(frozen=True)
class Label:
    """What a file or a detector says of one object."""

    image: str  # as the file spells it
    path: Path
    box: Box | None = None  # None is the whole picture
    azimuth: float | None = None
    elevation: float | None = None
    place: str = ""  # the file and line, for messages
    problem: str | None = None  # why the row cannot be used
    category: str = ""
    tilt: float | None = None
    occluded: str = ""  # on the dataset's own scale, where 0 is not at all
    truncated: bool = False
    group: str = ""  # shared by labels that are not independent, such as one car's frames
    score: float | None = None  # a detector's
    confirmed: bool | None = None  # False marks a model's guess that nobody has checked
    lens: Lens | None = None
    frame: int | None = None  # these three are for video
    time: float | None = None
    track: int | None = None

    def complaint(self, cause: object) -> str:
        """A message that names the row and its picture."""
        return ": ".join(filter(None, (self.place, self.image, str(cause))))


def read_labels(path: Path | str, with_angles: bool = False) -> list[Label]:
    """One label a row, in order. A bad row comes back with its `problem`; a bad file raises SvpError.

    With `with_angles`, every row needs an azimuth, the box is optional, and unchecked guesses are left out.
    """
    path = Path(path)
    required = ("image", "azimuth") if with_angles else ("image", *Box._fields)
    labels = [parse_label(row, path.parent, with_angles) for row in read_table(path, required, COLUMNS)]
    if with_angles and (guesses := sum(label.confirmed is False for label in labels)):
        if guesses == len(labels):
            raise SvpError(f"{path}: no row is confirmed")
        log.info("%s: left out %d rows that are not confirmed", path, guesses)
    return [label for label in labels if not (with_angles and label.confirmed is False)]


def parse_label(row: Row, folder: Path, with_angles: bool) -> Label:
    image, category, occluded, truncated, group, confirmed = (
        row.cells.get(name, "") for name in ("image", "category", "occluded", "truncated", "group", "confirmed")
    )
    label = Label(
        image,
        folder / image.replace("\\", "/"),
        place=row.place,
        category=category.lower(),
        occluded="0" if occluded and _is_no(occluded) else re.sub(r"[.,]0*$", "", occluded.lower()),
        truncated=not _is_no(truncated),
        group=group,
        confirmed=not _is_no(confirmed) if confirmed else None,
    )
    try:
        row.check_width()
        if not image:
            raise SvpError("no image is named")
        edges = {name: row.number(name, may_be_thousands=True) for name in Box._fields}
        given = [edge for edge in edges.values() if edge is not None]
        if 0 < len(given) < len(edges):
            raise SvpError("the box has no " + ", ".join(name for name, edge in edges.items() if edge is None))
        label = replace(label, box=Box(*given) if given else None)
        if not with_angles:
            return label
        if (azimuth := row.number("azimuth")) is None:
            raise SvpError("there is no azimuth")
        return replace(label, azimuth=azimuth % 360, elevation=row.number("elevation"), tilt=row.number("tilt"))
    except SvpError as error:
        return replace(label, problem=str(error))


def _is_no(cell: str) -> bool:
    return bool(re.fullmatch(r"no?|none|false|[-0.,]*", cell.lower()))
