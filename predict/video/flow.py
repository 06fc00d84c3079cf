"""Boxes go from frame to frame by median flow (Kalal et al. 2010), at a small part of the detector's cost."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from viewpoint.geometry.boxes import SMALLEST_SIDE, Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Detection, Frame

LONGEST_SIDE = 1000
# Where points are followed, as shares of a box. Its corners mostly show the background.
GRID = np.stack(np.meshgrid(*[np.linspace(0.25, 0.75, 4)] * 2), axis=-1).reshape(-1, 2)
FEWEST_FOLLOWED = 4
WINDOW, LEVELS = (9, 9), 3
MOST_GROWTH = 1.15  # in a frame


def grey_copy(frame: Frame) -> Pixels:
    pixels = frame.array if frame.array.ndim == 2 else cv2.cvtColor(frame.array, cv2.COLOR_RGB2GRAY)
    step = math.ceil(max(pixels.shape) / LONGEST_SIDE)
    return cv2.resize(pixels, [max(side // step, 1) for side in pixels.shape[::-1]], interpolation=cv2.INTER_AREA)


def carried(
    detections: Sequence[Detection], before: Pixels, after: Pixels, size: tuple[int, int]
) -> Iterator[Detection]:
    """Between two grey copies of frames of that size. A box that has left the picture is dropped."""
    if not detections:
        return
    boxes, scale = np.array([one.box for one in detections]), np.divide(before.shape[::-1], size)
    starts = boxes[:, None, :2] + GRID * (boxes[:, None, 2:] - boxes[:, None, :2])
    points = (starts * scale - 0.5).astype(np.float32).reshape(-1, 1, 2)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, None, winSize=WINDOW, maxLevel=LEVELS)
    ends, found = (ends.reshape(starts.shape) + 0.5) / scale, found.reshape(starts.shape[:2]).astype(bool)
    for detection, edges, start, end, followed in zip(detections, boxes, starts, ends, found, strict=True):
        # What shows nothing to follow, as a blank lorry's side does, stays where it was.
        moved = _moved(edges, start[followed], end[followed]) if followed.sum() >= FEWEST_FOLLOWED else edges
        box = Box(*np.where(Box(*edges).cut_edges(*size), edges, moved).tolist()).clipped(*size).rounded(1)
        if min(box.width, box.height) >= SMALLEST_SIDE:
            yield replace(detection, box=box)


def _moved(edges: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(len(start), 1)
    apart, now_apart = (np.hypot(*(points[first] - points[second]).T) for points in (start, end))
    growth = np.clip(np.median(now_apart / apart), 1 / MOST_GROWTH, MOST_GROWTH)
    return growth * edges + np.tile(np.median(end - growth * start, axis=0), 2)
