"""The boxes that `--boxes` asks for."""

from collections.abc import Collection
from pathlib import Path

from predict.jobs.outcomes import Request, requests_for
from viewpoint.errors import SvpError
from viewpoint.formats.box_files import read_objects
from viewpoint.formats.kitti import DONT_CARE
from viewpoint.formats.labels import COLUMNS, parse_label
from viewpoint.formats.records import Failure
from viewpoint.formats.table import read_table, read_text
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.terminal import log


def read_boxes(path: Path, images: Path | None = None, classes: Collection[str] = ()) -> list[Request | Failure]:
    """Without `classes`, every row of a CSV file is kept, and of the others the vehicles, if any class is named so."""
    wanted = {name.lower() for name in classes}
    if _is_table(path):
        objects = [parse_label(row, images or path.parent, False) for row in read_table(path, COLUMNS[:5], COLUMNS)]
    else:
        objects = [item for item in read_objects(path, images) if item.detection.category != DONT_CARE]
        wanted = wanted or {item.detection.category for item in objects} & set(VEHICLE_CLASSES)
    unknown = (item for item in objects if isinstance(item, Failure) and not item.detection.category)
    wanted |= {""} if wanted and any(unknown) else set()
    if not (kept := [item for item in objects if not wanted or item.detection.category in wanted]):
        found = ", ".join(sorted({item.detection.category for item in objects}))
        raise SvpError(f"{path}: holds no boxes" + (f" of those classes, only of {found}" if found else ""))
    if len(kept) < len(objects):
        log.info("%s: skipped %d boxes of other classes; --classes chooses them", path, len(objects) - len(kept))
    return requests_for(kept)


def _is_table(path: Path) -> bool:
    """A CSV file may be called .txt too, but it names its columns."""
    suffix = path.suffix.lower()
    return path.is_file() and suffix != ".json" and (suffix != ".txt" or "x1" in read_text(path).lower())
