"""labels.csv: a box, and perhaps its viewpoint, in each row."""

from dataclasses import dataclass
from pathlib import Path

from viewpoint.boxes import Box
from viewpoint.errors import SvpError
from viewpoint.table import Row, read_table

COLUMNS = ("image", *Box._fields, "azimuth", "elevation")


@dataclass(frozen=True)
class Label:
    image: str  # as the file spells it
    path: Path
    box: Box | None = None  # None is the whole picture
    azimuth: float | None = None
    elevation: float | None = None
    place: str = ""  # the file and line, for messages
    problem: str | None = None  # why the row cannot be used
    category: str = ""

    def complaint(self, cause: object) -> str:
        """A message that names the row and its picture."""
        return ": ".join(filter(None, (self.place, self.image, str(cause))))


def read_labels(path: Path | str, with_angles: bool = False) -> list[Label]:
    """One label a row, in order. A bad row comes back with its `problem`; a bad file raises SvpError.

    With `with_angles`, every row needs an azimuth and the box is optional. Without, angles are ignored.
    """
    path = Path(path)
    required = ("image", "azimuth") if with_angles else ("image", *Box._fields)
    return [_parse_row(row, path.parent, with_angles) for row in read_table(path, required, COLUMNS)]


def _parse_row(row: Row, folder: Path, with_angles: bool) -> Label:
    image = row.cells.get("image", "")
    path = folder / image.replace("\\", "/")
    try:
        row.check_width()
        if not image:
            raise SvpError("no image is named")
        edges = {name: row.number(name, may_be_thousands=True) for name in Box._fields}
        given = [edge for edge in edges.values() if edge is not None]
        if 0 < len(given) < len(edges):
            raise SvpError("the box has no " + ", ".join(name for name, edge in edges.items() if edge is None))
        azimuth = elevation = None
        if with_angles:
            azimuth, elevation = row.number("azimuth"), row.number("elevation")
            if azimuth is None:
                raise SvpError("there is no azimuth")
            azimuth %= 360
    except SvpError as error:
        return Label(image, path, place=row.place, problem=str(error))
    box, category = Box(*given) if given else None, row.cells.get("category", "").lower()
    return Label(image, path, box, azimuth, elevation, row.place, category=category)
