"""Cuts between shots, at which every track ends."""

from collections import deque

import cv2
import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

# A cut changes a thumbnail by this much out of 255, and by so many times what the last few frames did besides.
LEAST_CHANGE, TIMES_USUAL, REMEMBERED = 8, 3, 4
FIRST_USUAL = 18  # before any is known; a camera on a car gives about this
THUMBNAIL = (32, 18)


class CutDetector:
    def __init__(self) -> None:
        self._last: Floats | None = None
        self._changes = deque[float](maxlen=REMEMBERED)

    def __call__(self, picture: Pixels) -> bool:
        """Whether the next frame starts a new shot."""
        small = np.atleast_3d(cv2.resize(picture, THUMBNAIL, interpolation=cv2.INTER_AREA)).astype(np.float32)
        small -= small.mean()  # so that a change of exposure counts for little
        last, self._last = self._last, small
        if last is None:
            return False
        usual = max(self._changes, default=FIRST_USUAL)
        self._changes.append(float(np.abs(small - last).mean()))
        return self._changes[-1] > LEAST_CHANGE + TIMES_USUAL * usual
