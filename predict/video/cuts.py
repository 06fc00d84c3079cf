"""Cuts between shots, at which every track ends."""

from collections import deque

import numpy as np
from PIL import Image

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.frame import Frame

# A cut changes a thumbnail by this much out of 255, and by so many times what the last few frames did besides.
LEAST_CHANGE, TIMES_USUAL, REMEMBERED = 8, 3, 4
FIRST_USUAL = 18  # before any is known; a camera on a car gives about this


def thumbnail(frame: Frame) -> Floats:
    """Less its mean, so that a change of exposure counts for little."""
    small = np.asarray(frame.picture.resize((32, 18), Image.Resampling.BOX, reducing_gap=2).convert("RGB"), np.float32)
    return small - small.mean()


class CutDetector:
    def __init__(self) -> None:
        self._last: Floats | None = None
        self._changes = deque[float](maxlen=REMEMBERED)

    def __call__(self, small: Floats) -> bool:
        """Whether the next frame, by its thumbnail, starts a new shot."""
        last, self._last = self._last, small
        if last is None:
            return False
        usual = max(self._changes, default=FIRST_USUAL)
        self._changes.append(float(np.abs(small - last).mean()))
        return self._changes[-1] > LEAST_CHANGE + TIMES_USUAL * usual
