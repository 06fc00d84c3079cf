"""From a whole photo to the viewpoint of each object in it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from predict.batch import Outcome
from predict.detect.detector import Detection, Detector
from predict.photo import ImageLike, Photo
from predict.prediction import Prediction
from predict.predictor import Predictor, or_raise
from viewpoint.errors import SvpError
from viewpoint.formats.labels import Label
from viewpoint.geometry.lens import Lens
from viewpoint.running.parallel import spread, threads_for_one

# A JPEG is decoded no smaller than this many pixels, which leaves a crop's worth for the smallest object found.
FEWEST_DECODED = 2_500_000
# A smaller share of the picture than this is no photo's subject.
LEAST_MAIN_SHARE = 0.01


class Sighting(NamedTuple):
    view: Prediction
    category: str
    score: float  # the detector's


@dataclass(frozen=True)
class Finder:
    """Safe to share between threads."""

    predictor: Predictor = field(default_factory=Predictor.load)
    detector: Detector = field(default_factory=Detector.load)
    main: bool = False  # only the photo's subject, if it has one
    top: int = 1
    keypoints: bool = False

    def find(self, image: ImageLike, lens: Lens | None = None) -> list[Sighting]:
        """From left to right. Raises SvpError on bad input."""
        return or_raise(self.try_find(image, threads_for_one(), lens), image)

    def stream(self, labels: Iterable[Label]) -> Iterator[Outcome]:
        """An outcome for each object, or one for a photo that has none or cannot be read. In order, on all cores."""

        def outcomes(label: Label, threads: int) -> list[Outcome]:
            return as_outcomes(
                label, SvpError(label.problem) if label.problem else self.try_find(label.path, threads, label.lens)
            )

        return chain.from_iterable(spread(outcomes, labels))

    def try_find(self, image: ImageLike, threads: int, lens: Lens | None = None) -> list[Sighting] | SvpError:
        try:
            photo = Photo.load(image, lambda width, height: math.sqrt(width * height / FEWEST_DECODED))
        except SvpError as error:
            return error
        found = sorted(self.detector.detect(photo, threads))
        found = _subject(found, *photo.size) if self.main else found
        encoded = self.predictor.encode_boxes(photo, [own.box for own in found], threads, lens)
        views = self.predictor.search(encoded, self.top, self.keypoints)
        return [
            Sighting(or_raise(view, image), own.category, own.score) for own, view in zip(found, views, strict=True)
        ]


def as_outcomes(label: Label, found: list[Sighting] | SvpError) -> list[Outcome]:
    if isinstance(found, SvpError) or not found:
        return [(label, found if isinstance(found, SvpError) else None)]
    return [(replace(label, box=view.box, category=category, score=score), view) for view, category, score in found]


def _subject(found: list[Detection], width: int, height: int) -> list[Detection]:
    """The largest, with those towards the edge counting for less."""

    def prominence(detection: Detection) -> float:
        x1, y1, x2, y2 = detection.box
        return detection.box.area * (1 - math.hypot((x1 + x2) / width - 1, (y1 + y2) / height - 1) / 2)

    return sorted((own for own in found if own.box.area >= LEAST_MAIN_SHARE * width * height), key=prominence)[-1:]
