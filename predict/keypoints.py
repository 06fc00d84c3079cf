"""Keypoints as in Viewpoints and Keypoints: response maps at two scales, times a prior for the viewpoint.

Maps are (K, S, S) log-likelihoods over the crop, and places are shares of the crop.
"""

from typing import NamedTuple

import numpy as np

from predict.belief import Belief
from predict.confidence import logistic
from predict.encoder import Outputs
from viewpoint.geometry.angles import Floats, angle_error
from viewpoint.geometry.boxes import Box

PRIOR_VIEWS, PRIOR_SPREAD = 24, 0.09
# Views in the bank are upright, so the prior widens with each degree of tilt.
SPREAD_A_DEGREE = 0.008
# Where the prior is lowest. A cut-off or loosely boxed object has its keypoints where no whole one does.
PRIOR_FLOOR = 0.03
# Cells round the peak that are averaged.
REACH = 2


class Keypoint(NamedTuple):
    x: float  # in the photo's pixels
    y: float
    visible: bool
    score: float  # the probability that it shows, and lies about here


def response_maps(outputs: Outputs) -> tuple[Floats, Floats]:
    """The coarse and the fine maps, at one size."""
    import cv2  # slow to import, and needed for nothing else

    fine = outputs["fine"]
    return np.stack([cv2.resize(own, fine.shape[1:], interpolation=cv2.INTER_CUBIC) for own in outputs["coarse"]]), fine


def viewpoint_prior(belief: Belief, labels: np.ndarray, places: Floats, side: int) -> Floats:
    """A Gaussian on each keypoint's (N, K, 2) places in the bank's views that are nearest to the viewpoint."""
    apart = np.hypot(angle_error(labels["azimuth"], belief.azimuth), labels["elevation"] - belief.elevation)
    count = min(PRIOR_VIEWS, len(apart))
    near = places[np.argpartition(apart, count - 1)[:count]].astype(np.float32)
    spread = PRIOR_SPREAD + SPREAD_A_DEGREE * abs(belief.tilt or 0)
    cells = (np.arange(side, dtype=np.float32) + 0.5) / side
    across, down = np.exp(-0.5 * ((cells - np.nan_to_num(near.T, nan=-1)[..., None]) / spread) ** 2)
    return np.log(down.swapaxes(1, 2) @ across / count + PRIOR_FLOOR)


def locate(maps: Floats, visibility: Floats, names: list[str], window: Box) -> dict[str, Keypoint]:
    """The maps' peaks, between cells, in a photo of which the crop shows `window`. `visibility` holds logits."""
    count, side = maps.shape[:2]
    odds = np.exp(maps - maps.max(axis=(1, 2), keepdims=True))
    rows, columns = np.divmod(odds.reshape(count, -1).argmax(axis=1), side)
    cells = np.arange(side)
    near = odds * (np.abs(cells - rows[:, None]) <= REACH)[:, :, None]
    near *= (np.abs(cells - columns[:, None]) <= REACH)[:, None]
    mass = near.sum(axis=(1, 2))
    xs = window.x1 + near.sum(axis=1) @ (cells + 0.5) / mass / side * window.width
    ys = window.y1 + near.sum(axis=2) @ (cells + 0.5) / mass / side * window.height
    shows = logistic(visibility)
    scores = (shows * mass / odds.sum(axis=(1, 2))).clip(0, 1)
    return dict(
        zip(names, map(Keypoint, xs.tolist(), ys.tolist(), (shows > 0.5).tolist(), scores.tolist()), strict=True)
    )
