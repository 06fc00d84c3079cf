"""Stepping through a folder's objects: those with saved rows, and those that the model finds besides."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from predict.app.label_file import LabelFile
from predict.inputs.sources import find_photos
from predict.prediction import Prediction, Status
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.records import Annotation, Failure, Source
from viewpoint.geometry.boxes import overlaps
from viewpoint.geometry.pose import Viewpoint

# A found box that overlaps a saved one by more than this is that object.
SAME_OBJECT = 0.4
Rows = defaultdict[Path, list[Annotation | Failure]]


@dataclass
class Item:
    label: Annotation  # what the sliders start from
    cad: str
    saved: Annotation | Failure | None  # its row


class Labelling:
    def __init__(self, folder: Path, predictor: Predictor, look: Callable[[Path], list[Prediction]]) -> None:
        """It opens after the last photo that was saved from the page."""
        if not folder.is_dir():
            raise SvpError(f"{folder}: no such folder")
        self.folder, self.file, self._predictor, self._look = folder, LabelFile(folder), predictor, look
        self.photos = [item.source.path for item in find_photos([folder]) if not isinstance(item, Failure)]
        self.items, self.photo_at, self.item_at = list[Item](), 0, 0
        self.unreadable: dict[Path, str] = {}
        rows = self._rows()
        last = max((n for n, path in enumerate(self.photos) if any(map(_is_from_the_page, rows[path]))), default=0)
        if not (self._open(last, 1, rows) or self._open(last - 1, -1, rows)):
            raise SvpError(f"{folder}: there are no pictures here that can be read")
        waiting = [n for n, item in enumerate(self.items) if item.label.confirmed is None]
        self.item_at = waiting[0] if waiting else len(self.items) - 1
        if not waiting:
            self.step(1)

    @property
    def item(self) -> Item:
        return self.items[self.item_at]

    def step(self, direction: int) -> bool:
        """To the next object or the last. False if there is none."""
        if 0 <= self.item_at + direction < len(self.items):
            self.item_at += direction
            return True
        return self._open(self.photo_at + direction, direction, self._rows())

    def confirm(self, label: Annotation) -> None:
        self._save(replace(label, confirmed=True))

    def skip(self) -> None:
        """The model's guess is saved as one, unless there is a row already."""
        if self.item.saved is None:
            self._save(replace(self.item.label, confirmed=False))

    def _save(self, label: Annotation) -> None:
        self.file.save(label, self.item.saved or self.item.label)
        self.item.label = self.item.saved = label

    def _open(self, start: int, direction: int, rows: Rows) -> bool:
        for number in range(start, len(self.photos) if direction > 0 else -1, direction):
            try:
                self.items = self._items(self.photos[number], rows[self.photos[number]])
            except SvpError as error:
                self.unreadable[self.photos[number]] = str(error)
                continue
            self.photo_at, self.item_at = number, 0 if direction > 0 else len(self.items) - 1
            return True
        return False

    def _rows(self) -> Rows:
        rows = Rows(list)
        for label in self.file.labels():
            rows[label.source.path].append(label)
        return rows

    def _items(self, photo: Path, rows: list[Annotation | Failure]) -> list[Item]:
        items = [self._item(photo, self._predictor.predict(photo, row.detection), row) for row in rows]
        # Rows from elsewhere have chosen the photo's objects already.
        if all(map(_is_from_the_page, rows)):
            views = self._look(photo)
            whole = [view for view in views if view.status is not Status.NO_OBJECT] or views[: 0 if rows else 1]
            saved = [item.label.detection.box or () for item in items]
            items += [
                self._item(photo, view, None) for view in whole if not (overlaps(view.box, saved) > SAME_OBJECT).any()
            ]
        return items

    def _item(self, photo: Path, view: Prediction, row: Annotation | Failure | None) -> Item:
        source = row.source if row else Source(photo.relative_to(self.folder).as_posix(), photo)
        known = row if isinstance(row, Annotation) else Annotation(source, view.detection)
        guesses = round(view.azimuth) % 360, round(view.elevation), round(view.tilt or 0)
        angles = (
            guess if given is None else given for guess, given in zip(guesses, known.viewpoint or guesses, strict=True)
        )
        label = replace(known, detection=view.detection, viewpoint=Viewpoint(*angles), occluded=known.occluded or "0")
        return Item(label, view.match.cad, row)


def _is_from_the_page(row: Annotation | Failure) -> bool:
    return isinstance(row, Annotation) and row.confirmed is not None
