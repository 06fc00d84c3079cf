"""Keypoints as in Viewpoints and Keypoints: response maps at two scales, times a prior for the viewpoint.

Maps are (K, S, S) log-likelihoods over the crop, and points are shares of the crop.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from predict.encoder import Features
from predict.estimate.confidence import logistic
from predict.estimate.posterior import Posterior
from viewpoint.geometry.angles import Floats, angle_error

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


def response_maps(features: Features) -> tuple[Floats, Floats]:
    """The coarse and the fine maps, at one size."""
    import cv2  # slow to import, and needed for nothing else

    fine = features["fine"]
    coarse = [cv2.resize(plane, fine.shape[1:], interpolation=cv2.INTER_CUBIC) for plane in features["coarse"]]
    return np.stack(coarse), fine


def viewpoint_prior(posterior: Posterior, labels: np.ndarray, points: Floats, side: int) -> Floats:
    """A Gaussian on each keypoint's (N, K, 2) points in the bank's views that are nearest to the viewpoint."""
    apart = np.hypot(angle_error(labels["azimuth"], posterior.azimuth), labels["elevation"] - posterior.elevation)
    count = min(PRIOR_VIEWS, len(apart))
    near = points[np.argpartition(apart, count - 1)[:count]].astype(np.float32)
    spread = PRIOR_SPREAD + SPREAD_A_DEGREE * abs(posterior.tilt or 0)
    cells = (np.arange(side, dtype=np.float32) + 0.5) / side
    across, down = np.exp(-0.5 * ((cells - np.nan_to_num(near.T, nan=-1)[..., None]) / spread) ** 2)
    return np.log(down.swapaxes(1, 2) @ across / count + PRIOR_FLOOR)


def locate(maps: Floats, visibility: Floats, to_frame: Callable[[Floats], Floats]) -> list[Keypoint]:
    """The maps' peaks, between cells. `visibility` holds logits."""
    count, side = maps.shape[:2]
    odds = np.exp(maps - maps.max(axis=(1, 2), keepdims=True))
    rows, columns = np.divmod(odds.reshape(count, -1).argmax(axis=1), side)
    cells = np.arange(side)
    near = odds * (np.abs(cells - rows[:, None]) <= REACH)[:, :, None]
    near *= (np.abs(cells - columns[:, None]) <= REACH)[:, None]
    mass = near.sum(axis=(1, 2))
    xs, ys = to_frame(np.stack([near.sum(axis) @ (cells + 0.5) / mass / side for axis in (1, 2)], 1)).T
    shows = logistic(visibility)
    scores = (shows * mass / odds.sum(axis=(1, 2))).clip(0, 1)
    return list(map(Keypoint, xs.tolist(), ys.tolist(), (shows > 0.5).tolist(), scores.tolist()))
