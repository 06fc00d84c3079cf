"""SVP's own detector, which gives a box for every cell of a picture. `features.detector` trains it."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from predict.detect.candidates import PICTURE, distinct, resized
from predict.model import Model
from predict.runtime import Sessions
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.frame import Detection, Frame

LEAST_SCORE, SAME_OBJECT, PART = 0.37, 0.55, 0.8
STRIDE = 32
# A picture of so many pixels is searched at its own size. One with k times as many is scaled by k ** -SHRINKING.
NATIVE_PIXELS, SHRINKING, MOST_PIXELS, MOST_ENLARGED = 180_000, 0.22, 6_000_000, 2
# It is searched again, each time so many times smaller, until the largest object that it could hold is in reach.
COARSER, LARGEST_FOUND, SMALLEST_COARSE = 3, 360, 50


class DenseDetector:
    """Safe to share between threads. A `fine` one finds objects half the size, in four times as long."""

    def __init__(self, model: Model, classes: Collection[str], least_score: float | None, fine: bool) -> None:
        """It looks for `classes`, among those of the model's detector."""
        self._sessions, self._names = (
            Sessions(model.detector(), f"{model}: its detector"),
            np.array(model.detector_classes),
        )
        self._wanted = np.isin(self._names, list(classes))
        self._least_score, self._zoom = least_score or LEAST_SCORE, 2 if fine else 1

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        """The objects, likeliest first."""
        levels = [self._search(frame, scale, level > 0, threads) for level, scale in enumerate(self._scales(frame))]
        boxes, scores, names = map(np.concatenate, zip(*levels, strict=True))
        return distinct(frame, boxes, scores, names, SAME_OBJECT, PART)

    def _scales(self, frame: Frame) -> Iterator[float]:
        pixels = math.prod(frame.size)
        scale = min((NATIVE_PIXELS / pixels) ** SHRINKING, MOST_ENLARGED) * self._zoom
        yield (scale := min(scale, math.sqrt(MOST_PIXELS / pixels)))
        while max(frame.size) * scale > LARGEST_FOUND and min(frame.size) * scale > STRIDE * COARSER:
            yield (scale := scale / COARSER)

    def _search(self, frame: Frame, scale: float, coarse: bool, threads: int) -> tuple[Floats, Floats, np.ndarray]:
        session, size = self._sessions(threads), [max(round(side * scale / STRIDE), 2) * STRIDE for side in frame.size]
        boxes, scores, classes = session.run(None, {PICTURE: resized(frame, size)})
        classes *= self._wanted
        scores *= classes.sum(axis=1)
        kept = (scores >= self._least_score) & ((boxes[:, 2:] - boxes[:, :2]).max(axis=1) >= SMALLEST_COARSE * coarse)
        return (
            boxes[kept] * np.tile(np.divide(frame.size, size), 2),
            scores[kept],
            self._names[classes[kept].argmax(1)],
        )
