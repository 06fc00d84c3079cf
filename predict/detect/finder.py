"""From a whole photo to the viewpoint of each object in it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import cast

from predict.detect.choice import Detector, load_detector
from predict.jobs.outcomes import Outcome, Request, Result
from predict.prediction import Prediction
from predict.predictor import Predictor, or_raise
from viewpoint.errors import SvpError, attempt
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.formats.records import Failure
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.running.parallel import spread, threads_for_one

# A JPEG is decoded no smaller than this many pixels, which leaves a crop's worth for the smallest object found.
FEWEST_DECODED = 2_500_000
# A smaller share of the picture than this is no photo's subject.
LEAST_MAIN_SHARE = 0.01


@dataclass(frozen=True)
class Finder:
    """Safe to share between threads."""

    predictor: Predictor = field(default_factory=Predictor.load)
    detector: Detector = field(default=cast(Detector, None))  # by default, that of the predictor's model
    main: bool = False  # only the photo's subject, if it has one
    top: int = 1
    keypoints: bool = False

    def __post_init__(self) -> None:
        vars(self).update(detector=self.detector or load_detector(self.predictor.model))

    def find(self, image: ImageLike, lens: Camera | None = None) -> list[tuple[Prediction, str, float | None]]:
        """Each object's view, category and score, from left to right. Raises SvpError on bad input."""
        views = self.views(or_raise(attempt(read_whole, image, lens), image), threads_for_one())
        return [(view, view.detection.category, view.detection.score) for view in views]

    def stream(self, requests: Iterable[Request | Failure]) -> Iterator[Outcome]:
        """An outcome for each object, or one for a photo that has none or cannot be read. In order, on all cores."""

        def outcomes(item: Request | Failure, threads: int) -> list[Outcome]:
            if isinstance(item, Failure):
                return [item]
            if isinstance(frame := attempt(read_whole, item.source.path, item.camera), SvpError):
                return [Failure(item.source, str(frame))]
            return [Result(item.source, view) for view in self.views(frame, threads)] or [Result(item.source, None)]

        return chain.from_iterable(spread(outcomes, requests))

    def detect(self, frame: Frame, threads: int) -> list[Detection]:
        """From left to right."""
        return sorted(self.detector(frame, threads), key=lambda one: one.box or ())

    def views(self, frame: Frame, threads: int) -> list[Prediction]:
        found, pipeline = self.detect(frame, threads), self.predictor.pipeline
        if self.main:
            prominent = [one for one in found if _prominence(one, frame)]
            found = sorted(prominent, key=lambda one: _prominence(one, frame))[-1:]
        return pipeline([pipeline.crop(frame, detection) for detection in found], threads, self.top, self.keypoints)


def read_whole(image: ImageLike, camera: Camera | None) -> Frame:
    frame = read_photo(image, lambda width, height: math.sqrt(width * height / FEWEST_DECODED))
    camera = camera or frame.camera
    return replace(frame, camera=camera and camera.for_picture(*frame.size))


def _prominence(detection: Detection, frame: Frame) -> float:
    """Its share of the picture, counting for less towards the edge."""
    box = (detection.box or frame.extent).scaled(1 / frame.size[0], 1 / frame.size[1])
    return box.area * (1 - math.dist(box.centre, (0.5, 0.5))) * (box.area >= LEAST_MAIN_SHARE)
