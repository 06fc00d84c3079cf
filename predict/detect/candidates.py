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
MOST_SHRUNK = 1.8  # in one step, beyond which interpolation would alias


def resized(frame: Frame, size: Sequence[int]) -> Pixels:
    pixels = frame.array
    while pixels.shape[1] > MOST_SHRUNK * size[0] and len(pixels) > 1:  # halving is far quicker than an exact average
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    pixels = cv2.resize(pixels, size)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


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
