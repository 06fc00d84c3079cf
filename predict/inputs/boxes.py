"""The boxes that `--boxes` asks for."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from viewpoint.errors import SvpError
from viewpoint.formats.box_files import BoxFiles, read_box_files
from viewpoint.formats.kitti import DONT_CARE
from viewpoint.formats.labels import COLUMNS, parse_label
from viewpoint.formats.records import Annotation, Failure
from viewpoint.formats.table import read_table, read_text
from viewpoint.formats.track_files import TrackFile, read_track_file
from viewpoint.geometry.vehicles import VEHICLE_CLASSES
from viewpoint.running.terminal import log


def read_boxes(path: Path, images: Path | None = None, classes: Collection[str] = ()) -> BoxFiles:
    """Without `classes`, every row of a CSV file is kept, and of the others the vehicles, if any class is named so."""
    if table := _is_table(path):
        rows = read_table(path, COLUMNS[:5], COLUMNS)
        found = BoxFiles([parse_label(row, images or path.parent, with_viewpoint=False) for row in rows])
    else:
        found = read_box_files(path, images)
    objects = [item for item in found.objects if item.detection.category != DONT_CARE]
    present, by_number = (
        {item.detection.category for item in objects},
        {str(n): name for name, n in found.category_ids.items()},
    )
    wanted = _wanted(present, {by_number.get(name, name.lower()) for name in classes}, table, found.category_ids)
    kept = [item for item in objects if not wanted or item.detection.category in wanted or _is_unread(item)]
    _report(path, present, len(kept), len(objects), is_chosen=bool(wanted or table))
    return replace(found, objects=kept)


def read_clip_boxes(path: Path, classes: Collection[str] = ()) -> TrackFile:
    """The same for the frames of a clip."""
    found, table = read_track_file(path), _is_table(path)
    wanted = _wanted(found.categories, {name.lower() for name in classes}, table)
    kept = found.only(wanted) if wanted else found
    counts = [sum(map(len, one.frames.values())) for one in (kept, found)]
    _report(path, found.categories, counts[0], counts[1], is_chosen=bool(wanted or table))
    return kept


def _wanted(present: set[str], named: set[str], is_table: bool, listed: Collection[str] = ()) -> set[str]:
    """No class at all means every one."""
    return named if named or is_table else present & set(VEHICLE_CLASSES) or set(listed) & set(VEHICLE_CLASSES)


def _report(path: Path, present: set[str], kept: int, total: int, is_chosen: bool) -> None:
    if not kept:
        raise SvpError(
            f"{path}: holds no boxes" + f" of those classes, only of {', '.join(sorted(present))}" * bool(present)
        )
    if kept < total:
        log.info("%s: skipped %d boxes of other classes; --classes chooses them", path, total - kept)
    elif len(present - {""}) > 1 and not is_chosen:
        log.info("%s: no class is named as a vehicle, so every box is predicted; --classes chooses some", path)


def _is_unread(item: Annotation | Failure) -> bool:
    return isinstance(item, Failure) and not item.detection.category


def _is_table(path: Path) -> bool:
    """A CSV file may be called .txt too, but it names its columns."""
    suffix = path.suffix.lower()
    return path.is_file() and suffix != ".json" and (suffix != ".txt" or "x1" in read_text(path).lower())
