"""What a model, or another tool's file, says of a dataset's photos."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evaluation.readers import Dataset
from predict.jobs.outcomes import Outcome, view_of
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.box_files import read_box_files
from viewpoint.formats.labels import COLUMNS, parse_label
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.formats.table import Row, read_table, read_text
from viewpoint.geometry.cuboid import Cuboid
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint
from viewpoint.geometry.vehicles import VEHICLE_CLASSES


@dataclass(frozen=True)
class Guess:
    source: Source
    detection: Detection
    viewpoint: Viewpoint
    confidence: float | None = None
    cad: str | None = None
    distance: float | None = None
    cuboid: Cuboid | None = None


def guess_of(outcome: Outcome) -> Guess | None:
    if not (view := view_of(outcome)):
        return None
    angles = Viewpoint(view.azimuth, view.elevation, view.tilt)
    return Guess(outcome.source, view.detection, angles, view.confidence, view.match.cad, view.distance, view.cuboid)


def read_guesses(path: Path, dataset: Dataset) -> list[Guess]:
    """From CSV, JSON Lines or a folder of KITTI results, with each photo named as the dataset names it."""
    if path.is_dir():
        classes = {label.detection.category for label in dataset.labels} & {*VEHICLE_CLASSES, "pedestrian", "cyclist"}
        objects = (
            item for item in read_box_files(path).objects if not classes or item.detection.category in {"", *classes}
        )
        guesses = [_guess(item) for item in objects]
    else:
        jsonl = path.suffix.lower() in {".jsonl", ".ndjson"}
        rows = _json_rows(path) if jsonl else read_table(path, ("image", "azimuth"), COLUMNS)
        guesses = [
            _guess(parse_label(row, path.parent), row)
            for row in rows
            if row.cells.get("azimuth") or "status" not in row.cells
        ]
    if failures := [str(guess) for guess in guesses if isinstance(guess, Failure)]:
        raise SvpError("\n".join(failures))
    if not (placed := list(_placed([guess for guess in guesses if isinstance(guess, Guess)], dataset.photos))):
        raise SvpError(f"{path}: none of its rows names a photo of {dataset.name}")
    return placed


def _placed(guesses: list[Guess], photos: list[Path]) -> Iterator[Guess]:
    by_ending, found = defaultdict[str, set[Path]](set), []
    for photo in photos:
        for ending in _endings(photo.absolute()):
            by_ending[ending].add(photo)
    for guess in guesses:
        named = Path(guess.source.name.replace("\\", "/"))
        found.append((guess, named.parent.name, next(filter(None, map(by_ending.get, _endings(named))), set())))
    # Where the file's folders are the dataset's, a photo of the same name in another folder is another photo.
    folders = {folder for _, folder, alike in found for photo in alike if photo.absolute().parent.name == folder}
    for guess, folder, alike in found:
        alike = {photo for photo in alike if not (folders and folder) or photo.absolute().parent.name == folder}
        if len(alike) > 1:
            raise SvpError(str(Failure(guess.source, "several photos have that name; give its folder too")))
        yield from (replace(guess, source=replace(guess.source, path=photo)) for photo in alike)


def _endings(path: Path) -> list[str]:
    """a/b/c.png, then b/c.png and c.png, each also without its suffix."""
    ends = [Path(*path.parts[start:]) for start in range(len(path.parts)) if path.name]
    return [str(name) for end in ends for name in (end, end.with_suffix(""))]


def _guess(item: Annotation | Failure, row: Row | None = None) -> Guess | Failure:
    """Answers are stored as labels are, but a table's `row` may add a score and a confidence."""
    if isinstance(item, Failure) or item.viewpoint is None:
        return item if isinstance(item, Failure) else Failure(item.source, "there is no azimuth")
    try:
        score, confidence = (row.number("score"), row.number("confidence")) if row else (item.detection.score, None)
    except SvpError as error:
        return Failure(item.source, str(error))
    return Guess(
        item.source, replace(item.detection, score=score), item.viewpoint, confidence, None, item.distance, item.cuboid
    )


def _json_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            fields = json.loads(line).items() if line.strip() else ()
        except (ValueError, AttributeError) as error:
            raise SvpError(f"{path}, line {number}: not a JSON object: {cause_of(error)}") from error
        if cells := {name.lower(): "" if value is None else str(value) for name, value in fields}:
            yield Row(f"{path}, line {number}", cells, ",", False)
