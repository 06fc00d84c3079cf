"""What a model, or another tool's file, says of a dataset's photos."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evaluation.readers import Dataset
from predict.batch import Outcome
from predict.inputs.boxes import read_objects
from predict.prediction import Prediction
from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.labels import COLUMNS, VEHICLES, Label, parse_label
from viewpoint.formats.table import Row, read_table, read_text


@dataclass(frozen=True)
class Guess:
    label: Label  # the predicted box and angles, and a detection's score
    confidence: float | None = None
    cad: str | None = None

    @classmethod
    def of(cls, label: Label, view: Prediction) -> "Guess":
        answer = replace(label, box=view.box, azimuth=view.azimuth, elevation=view.elevation, tilt=view.tilt)
        return cls(answer, view.confidence, view.match.cad)


def guesses_from(outcomes: Iterable[Outcome]) -> list[Guess]:
    return [Guess.of(label, view) for label, view in outcomes if isinstance(view, Prediction)]


def read_guesses(path: Path, dataset: Dataset) -> list[Guess]:
    """From CSV, JSON Lines or a folder of KITTI results, with each photo named as the dataset names it."""
    if path.is_dir():
        classes = {label.category for label in dataset.labels} & {*VEHICLES, "pedestrian", "cyclist"}
        guesses = [Guess(own) for own in read_objects(path) if own.problem or not classes or own.category in classes]
    else:
        jsonl = path.suffix.lower() in {".jsonl", ".ndjson"}
        rows = _json_rows(path) if jsonl else read_table(path, ("image", "azimuth"), COLUMNS)
        guesses = [_guess(row, path.parent) for row in rows if row.cells.get("azimuth") or "status" not in row.cells]
    if problems := [own.label.complaint(own.label.problem) for own in guesses if own.label.problem]:
        raise SvpError("\n".join(problems))
    if not (placed := list(_placed(guesses, dataset.photos))):
        raise SvpError(f"{path}: none of its rows names a photo of {dataset.name}")
    return placed


def _placed(guesses: list[Guess], photos: list[Path]) -> Iterator[Guess]:
    endings, found = defaultdict[str, set[Path]](set), []
    for photo in photos:
        for ending in _endings(photo.absolute()):
            endings[ending].add(photo)
    for guess in guesses:
        named = Path(guess.label.image.replace("\\", "/"))
        found.append(
            (guess, named.parent.name, next((endings[own] for own in _endings(named) if own in endings), set()))
        )
    # Where the file's folders are the dataset's, a photo of the same name in another folder is another photo.
    folders = {folder for _, folder, own in found for photo in own if photo.absolute().parent.name == folder}
    for guess, folder, own in found:
        own = {photo for photo in own if not (folders and folder) or photo.absolute().parent.name == folder}
        if len(own) > 1:
            raise SvpError(guess.label.complaint("several photos have that name; give its folder too"))
        yield from (replace(guess, label=replace(guess.label, path=photo)) for photo in own)


def _endings(path: Path) -> list[str]:
    """a/b/c.png, then b/c.png and c.png, each also without its suffix."""
    ends = [Path(*path.parts[start:]) for start in range(len(path.parts)) if path.name]
    return [str(own) for end in ends for own in (end, end.with_suffix(""))]


def _guess(row: Row, folder: Path) -> Guess:
    label = parse_label(row, folder, with_angles=True)
    try:
        return Guess(replace(label, score=row.number("score")), row.number("confidence"))
    except SvpError as error:
        return Guess(replace(label, problem=str(error)))


def _json_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            fields = json.loads(line).items() if line.strip() else ()
        except (ValueError, AttributeError) as error:
            raise SvpError(f"{path}, line {number}: not a JSON object: {cause_of(error)}") from error
        if cells := {name.lower(): "" if value is None else str(value) for name, value in fields}:
            yield Row(f"{path}, line {number}", cells, ",", False)
