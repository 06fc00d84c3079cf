"""labels.csv: a box, and perhaps its viewpoint, in each row."""

import re
from pathlib import Path

from viewpoint.errors import SvpError, attempt
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import Row, read_table
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint
from viewpoint.running.terminal import log

COLUMNS = ("image", *Box._fields, "azimuth", "elevation")


def read_labels(path: Path | str) -> list[Annotation | Failure]:
    """One for each row, in order, but for unchecked guesses. A bad file raises SvpError."""
    path = Path(path)
    rows = read_table(path, ("image", "azimuth"), COLUMNS)
    if not (checked := [row for row in rows if is_confirmed(row) is not False]):
        raise SvpError(f"{path}: no row is confirmed")
    if len(checked) < len(rows):
        log.info("%s: left out %d rows that are not confirmed", path, len(rows) - len(checked))
    return [parse_label(row, path.parent) for row in checked]


def parse_label(row: Row, folder: Path, with_viewpoint: bool = True) -> Annotation | Failure:
    image, category, truncated, group = (
        row.cells.get(name, "") for name in ("image", "category", "truncated", "group")
    )
    source, box = Source(image, folder / image.replace("\\", "/"), row.place), None
    try:
        row.check_width()
        if not image:
            raise SvpError("no image is named")
        box = parse_box(row)
        viewpoint = _viewpoint(row) if with_viewpoint else None
    except SvpError as error:
        return Failure(source, str(error), Detection(box, category.lower()))
    detection = Detection(box, category.lower())
    return Annotation(
        source,
        detection,
        viewpoint,
        occlusion_level(row),
        not _is_no(truncated),
        group,
        is_confirmed(row),
        _distance(row),
    )


def is_confirmed(row: Row) -> bool | None:
    return not _is_no(cell) if (cell := row.cells.get("confirmed")) else None


def occlusion_level(row: Row) -> str:
    cell = row.cells.get("occluded", "")
    return "0" if cell and _is_no(cell) else re.sub(r"[.,]0*$", "", cell.lower())


def parse_box(row: Row) -> Box | None:
    edges = {name: row.number(name, may_be_thousands=True) for name in Box._fields}
    given = [edge for edge in edges.values() if edge is not None]
    if 0 < len(given) < len(edges):
        raise SvpError("the box has no " + ", ".join(name for name, edge in edges.items() if edge is None))
    return Box(*given) if given else None


def _viewpoint(row: Row) -> Viewpoint:
    if (azimuth := row.number("azimuth")) is None:
        raise SvpError("there is no azimuth")
    return Viewpoint(azimuth % 360, row.number("elevation"), row.number("tilt"))


def _distance(row: Row) -> float | None:
    """A column of that name may hold anything, such as `far`."""
    distance = attempt(row.number, "distance")
    return distance if isinstance(distance, float) and distance > 0 else None


def _is_no(cell: str) -> bool:
    return bool(re.fullmatch(r"no?|none|false|[-0.,]*", cell.lower()))
