"""A folder that is being labelled: its photos, their rows, and the model's guesses."""

import shlex
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

from predict.app.label_file import NUMBERS, Change, LabelFile, SavedRow, can_be_named
from predict.app.service import Query, Service
from predict.inputs.sources import find_photos
from predict.model import SHIPPED_MODEL
from predict.output.records import Record
from predict.prediction import Status
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.labels import is_confirmed, occlusion_level, parse_label
from viewpoint.formats.photo import upright_size
from viewpoint.formats.records import Failure
from viewpoint.formats.table import Row
from viewpoint.geometry.boxes import Box, overlaps
from viewpoint.geometry.frame import Detection
from viewpoint.running.terminal import printable

# A found box that overlaps a saved one by more than this is that object.
SAME_OBJECT = 0.4
MOST_PROBLEMS_LISTED, REMEMBERED_PHOTOS = 100, 2000
Detections = tuple[Detection, ...]


class Labelling:
    """Safe to share between threads."""

    def __init__(self, folder: Path, service: Service) -> None:
        self.folder, self.file, self._service = folder, LabelFile(folder), service
        self.photos: dict[str, Path] = {}
        self._passed_over: list[str] = []
        for item in find_photos([folder]):
            name = item.source.path.relative_to(folder).as_posix()
            if isinstance(item, Failure):
                self._passed_over.append(printable(str(item)))
            elif can_be_named(name):
                self.photos[name] = item.source.path
            else:
                self._passed_over.append(f"{printable(name)}: a labels file cannot hold this name; rename the photo")
        if not self.photos:
            raise SvpError(self._passed_over[0])
        self._boxed_elsewhere = set[str]()

    def path_of(self, photo: str) -> Path:
        if photo not in self.photos:
            raise SvpError(f"{photo}: not one of the photos in {self.folder}")
        return self.photos[photo]

    def last_saved(self) -> int | None:
        """The number of the last photo that has a row from the page."""
        rows = self.file.rows()
        saved = (number for number, photo in enumerate(self.photos) if any(map(_is_from_the_page, rows.get(photo, ()))))
        return max(saved, default=None)

    def objects(self, photo: str, detect: bool) -> dict[str, Any]:
        """The photo's rows, each with the model's guess for its box, and what the model finds besides."""
        rows = self.file.rows().get(photo, [])
        labels = [parse_label(saved.row, self.folder, with_viewpoint=False) for saved in rows]
        guesses = self._predict(photo, tuple(label.detection for label in labels)) if rows else []
        described = []
        for saved, label, guess in zip(rows, labels, guesses, strict=True):
            row = self._describe(saved)
            usable = not (isinstance(label, Failure) or guess["error"])
            described.append(row | {"guess": guess if usable else None, "problem": row["problem"] or guess["error"]})
        # Rows from elsewhere have chosen the photo's objects, and still have once they are confirmed.
        if not all(map(_is_from_the_page, rows)):
            self._boxed_elsewhere.add(photo)
        if photo in self._boxed_elsewhere or (rows and not detect):
            return {"rows": described, "found": []}
        taken = [_box_of(guess) for guess in guesses if not guess["error"]]
        found = [
            guess
            for guess in self._predict(photo, None if detect else (Detection(),))
            if guess["status"] in {Status.OK, Status.UNCERTAIN}
            and not (overlaps(_box_of(guess), taken) > SAME_OBJECT).any()
        ]
        return {"rows": described, "found": sorted(found, key=lambda guess: -_box_of(guess).area)}

    def guess(self, photo: str, box: Box) -> Record:
        [guess] = self._predict(photo, (Detection(box),))
        if guess["error"]:
            raise SvpError(f"{photo}: {guess['error']}")
        return guess

    def change(self, change: Change) -> dict[str, Any]:
        path = self.path_of(change.photo)

        def check(row: Row) -> None:
            if isinstance(label := parse_label(row, self.folder), Failure):
                raise SvpError(f"{self._place(row)}: {label.cause}")
            if label.detection.box:
                label.detection.box.check_fits(*upright_size(path))

        return {"rows": list(map(self._describe, self.file.apply(change, check)))}

    def summary(self) -> dict[str, Any]:
        counts, problems = Counter[bool | None](), self._passed_over.copy()
        for photo, rows in self.file.rows().items():
            for row in (saved.row for saved in rows):
                if problem := self._problem(row) or self._absence(photo):
                    problems.append(": ".join(filter(None, (self._place(row), row.cells.get("image"), problem))))
                else:
                    counts[is_confirmed(row)] += 1
        return {
            "confirmed": counts[True],
            "guesses": counts[False],
            "others": counts[None],
            "problemCount": len(problems),
            "problems": problems[:MOST_PROBLEMS_LISTED],
            "commands": self._training_commands(),
        }

    def _describe(self, saved: SavedRow) -> dict[str, Any]:
        """A cell that cannot be read is given as it is spelt, and never replaced by a guess."""
        row, numbers = saved.row, _numbers(saved.row)
        unreadable = {name: row.cells[name] for name, number in numbers.items() if isinstance(number, SvpError)}
        return {
            "text": saved.text,
            "at": saved.at,
            "place": self._place(row),
            "values": numbers | dict.fromkeys(unreadable) | {"occluded": occlusion_level(row) not in {"", "0"}},
            "unreadable": unreadable,
            "confirmed": is_confirmed(row),
            "problem": self._problem(row),
        }

    def _problem(self, row: Row) -> str | None:
        """A blank azimuth is none: that row is waiting for its label."""
        label = parse_label(row, self.folder, with_viewpoint=False)
        if isinstance(label, Failure):
            return label.cause
        if (box := label.detection.box) and min(box.width, box.height) <= 0:
            return "the box is empty: x2 and y2 must lie past x1 and y1"
        return next((str(number) for number in _numbers(row).values() if isinstance(number, SvpError)), None)

    def _absence(self, photo: str) -> str | None:
        return None if photo in self.photos else "there is no such photo in the folder"

    def _place(self, row: Row) -> str:
        return row.place.replace(str(self.file.path), self.file.path.name)

    def _predict(self, photo: str, detections: Detections | None) -> list[Record]:
        path = self.path_of(photo)
        return _remembered(self._service, path, path.stat().st_mtime_ns if path.exists() else 0, detections)

    def _training_commands(self) -> list[str]:
        model, options = self._service.predictor.model, ["--photos", str(self.file.path)]
        if heads := model.description.heads:
            options += ["--from", "shipped" if model.path == SHIPPED_MODEL else str(model.path.resolve())]
            options += [word for head in heads if head for word in ("--category", head)]
        arguments = shlex.quote(shlex.join(options).replace("$", "$$"))  # make reads it, and then a shell
        return ["make renders ARGS='--random 400'", f"make train ARGS={arguments}"]


@lru_cache(REMEMBERED_PHOTOS)
def _remembered(service: Service, path: Path, modified: int, detections: Detections | None) -> list[Record]:
    return service.submit(Query(path.name, path, detections)).result()


def _numbers(row: Row) -> dict[str, float | SvpError | None]:
    return {name: attempt(row.number, name, name in Box._fields) for name in NUMBERS}


def _box_of(guess: Record) -> Box:
    return Box(*(guess[edge] for edge in Box._fields))


def _is_from_the_page(saved: SavedRow) -> bool:
    return is_confirmed(saved.row) is not None
