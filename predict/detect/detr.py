"""DETR in int8, through ONNX Runtime."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from predict.detect.candidates import PICTURE, corners, distinct, resized
from predict.runtime import Sessions
from viewpoint.geometry.frame import Detection, Frame

# Photos are scaled to about so many pixels, in multiples of the network's stride.
PIXELS, FINE_PIXELS, STRIDE, MOST_STRIDES = 270_000, 1_000_000, 32, 64
LEAST_SCORE = 0.8
# Most boxes that are under so many of those pixels across are false.
SMALLEST_FOUND = 15
# Boxes that overlap more than this are one object.
SAME_OBJECT = 0.7


class Detr:
    """Safe to share between threads. A `fine` one finds objects half the size, in four times as long."""

    def __init__(
        self, sessions: Sessions, names: Sequence[str], classes: Collection[str], least_score: float | None, fine: bool
    ) -> None:
        """It looks for `classes`, among the `names` of its outputs."""
        self._least_score, self._pixels = least_score or LEAST_SCORE, FINE_PIXELS if fine else PIXELS
        self._sessions, self._columns = sessions, [column for column, name in enumerate(names) if name in classes]
        self._names = np.take(names, self._columns)

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        """The objects, likeliest first."""
        session, scale = self._sessions(threads), math.sqrt(self._pixels / math.prod(frame.size))
        size = [min(max(round(side * scale / STRIDE), 2), MOST_STRIDES) * STRIDE for side in frame.size]
        probabilities, boxes = session.run(None, {PICTURE: resized(frame, size)})
        boxes, probabilities = corners(boxes).clip(0, 1) * (frame.size * 2), probabilities[:, self._columns]
        scores = probabilities.sum(axis=1)  # as a van is half a car and half a truck to it
        kept = (scores >= self._least_score) & ((boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= SMALLEST_FOUND / scale)
        return distinct(frame, boxes[kept], scores[kept], self._names[probabilities[kept].argmax(1)], SAME_OBJECT)
