"""What detectors share: the picture at the size that a network wants, and one detection from its many boxes."""

from collections.abc import Sequence

import cv2
import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import SMALLEST_SIDE, Box, intersections
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Detection, Frame

# The input, and the metadata with the class names, of the graphs that SVP exports.
PICTURE, CLASSES = "picture", "svp-classes"
MOST_CANDIDATES = 20_000


def resized(frame: Frame, size: Sequence[int]) -> Pixels:
    reduced = frame.picture.reduce(max(int(frame.picture.width / size[0] / 2), 1)).convert("RGB")
    method = cv2.INTER_AREA if reduced.width > 1.5 * size[0] else cv2.INTER_LINEAR
    return cv2.resize(np.asarray(reduced), size, interpolation=method)


def corners(boxes: Floats) -> Floats:
    """From (N, 4) middles and sides."""
    return np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]


def distinct(
    frame: Frame,
    boxes: Floats,
    scores: Floats,
    names: Sequence[str] | np.ndarray,
    same_object: float,
    part: float = np.inf,
) -> list[Detection]:
    """Non-maximum suppression, likeliest first. Boxes that overlap more than `same_object` are one object.

    So are two of which one has more than the share `part` of its area inside the other.
    """
    boxes, found = boxes.clip(0, frame.size * 2).astype(float).round(1), list[Detection]()
    rows = np.argsort(-scores, kind="stable")
    rows = rows[(boxes[rows, 2:] - boxes[rows, :2]).min(axis=1) >= SMALLEST_SIDE][:MOST_CANDIDATES]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    while len(rows):
        best, rest = rows[0], rows[1:]
        found.append(Detection(Box(*boxes[best].tolist()), str(names[best]), min(float(scores[best]), 1)))
        shared = intersections(boxes[best], boxes[rest])[0]
        either, smaller = areas[best] + areas[rest] - shared, np.minimum(areas[best], areas[rest])
        rows = rest[(shared <= same_object * either) & (shared <= part * smaller)]
    return found
