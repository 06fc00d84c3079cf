"""DETR in int8, through ONNX Runtime."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from predict.detect.classes import choose_classes
from predict.runtime import Sessions
from viewpoint.errors import SvpError
from viewpoint.geometry.boxes import SMALLEST_SIDE, Box, overlaps
from viewpoint.geometry.frame import Detection, Frame

PICTURE, CLASSES = "picture", "svp-classes"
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
        self, path: Path, classes: Sequence[str] = (), least_score: float | None = None, fine: bool = False
    ) -> None:
        self._least_score, self._pixels = least_score or LEAST_SCORE, FINE_PIXELS if fine else PIXELS
        self._path, self._classes, self._sessions = path, classes, Sessions(path.read_bytes(), str(path))

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        """The objects, likeliest first."""
        session, scale = self._sessions(threads), math.sqrt(self._pixels / math.prod(frame.size))
        names, columns = zip(*self._wanted(session.get_modelmeta().custom_metadata_map), strict=True)
        size = [min(max(round(side * scale / STRIDE), 2), MOST_STRIDES) * STRIDE for side in frame.size]
        reduced = frame.picture.reduce(max(int(frame.picture.width / size[0] / 2), 1)).convert("RGB")
        method = cv2.INTER_AREA if reduced.width > 1.5 * size[0] else cv2.INTER_LINEAR
        probabilities, boxes = session.run(None, {PICTURE: cv2.resize(np.asarray(reduced), size, interpolation=method)})
        corners = np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2].clip(0, 1) * (frame.size * 2)
        # Summed over the classes, as a van is half a car and half a truck to it.
        scores, found = probabilities[:, columns].sum(axis=1).clip(max=1), dict[Box, Detection]()
        for row in np.argsort(-scores)[: np.count_nonzero(scores >= self._least_score)]:
            box = Box(*corners[row]).rounded(1)
            repeated = (overlaps(box, list(found)) > SAME_OBJECT).any()
            if not repeated and min(box.width, box.height) >= max(SMALLEST_FOUND / scale, SMALLEST_SIDE):
                found[box] = Detection(box, names[probabilities[row, columns].argmax()], float(scores[row]))
        return list(found.values())

    def _wanted(self, metadata: dict[str, str]) -> list[tuple[str, int]]:
        if not (names := json.loads(metadata.get(CLASSES, "[]"))):
            raise SvpError(f"{self._path}: not a detector that SVP exported")
        wanted = choose_classes(self._classes, names)
        return [(name, column) for column, name in enumerate(names) if name in wanted]
