"""Whether the camera is fixed, by the optical flow of the background's corners."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Frame

LONG_SIDE, CORNERS, FEWEST_CORNERS = 320, 60, 8
# It has moved if this share of the corners have, by this many pixels. Leaves and unboxed traffic move the rest.
MOVED_SHARE, MOVED_PIXELS = 0.45, 1.2
# Seconds: between looks, that a frame serves as the reference, and that a camera counts as moving after it has moved.
BETWEEN_LOOKS, REFERENCE_AGE, SETTLING = 0.15, 0.9, 1.0


def miniature(frame: Frame) -> Pixels:
    """In RGB or grey."""
    size = [max(round(side * LONG_SIDE / max(frame.size)), 2) for side in frame.size]
    step = max(frame.array.shape[1] // (2 * size[0]), 1)
    return cv2.resize(frame.array[::step, ::step], size, interpolation=cv2.INTER_AREA)


class Stillness:
    def __init__(self, reference_age: float = REFERENCE_AGE) -> None:
        self._reference_age = reference_age
        self._reference, self._corners = np.zeros((0, 0), np.uint8), np.zeros((0, 1, 2), np.float32)
        self._taken = self._looked = self._moved = -math.inf

    def __call__(self, small: Pixels, boxes: Iterable[Box], time: float) -> bool:
        """From the next frame's miniature, and its objects' boxes as shares of it. A blank scene counts as still."""
        if time - self._looked >= BETWEEN_LOOKS:
            grey = _evened(small)
            if grey.shape == self._reference.shape:
                self._looked, self._moved = time, time if self._has_moved(grey) else self._moved
            if time - self._taken >= self._reference_age or grey.shape != self._reference.shape:
                self._reference, self._corners, self._taken = grey, _corners(grey, boxes), time
        return time - self._moved > SETTLING

    def _has_moved(self, grey: Pixels) -> bool:
        if len(self._corners) < FEWEST_CORNERS:
            return False
        places, found, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, grey, self._corners, None, winSize=(11, 11), maxLevel=2
        )
        still = found.astype(bool) & (np.linalg.norm(places - self._corners, axis=2) < MOVED_PIXELS)
        return bool(1 - still.mean() > MOVED_SHARE)


def _evened(small: Pixels) -> Pixels:
    """Without its slow changes of brightness, so that a passing cloud is no motion."""
    grey = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    return cv2.addWeighted(grey, 1, cv2.blur(grey, (15, 15)), -1, 128)


def _corners(grey: Pixels, boxes: Iterable[Box]) -> np.ndarray:
    background, (height, width) = np.ones_like(grey), grey.shape
    for box in boxes:
        x1, y1, x2, y2 = np.add(box.scaled(width, height).grown(1.2), (-4, -4, 4, 4)).clip(0).astype(int)
        background[y1:y2, x1:x2] = 0
    corners = cv2.goodFeaturesToTrack(grey, CORNERS, 0.03, LONG_SIDE / 20, mask=background)
    return np.zeros((0, 1, 2), np.float32) if corners is None else corners
