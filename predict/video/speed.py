"""A vehicle's speed, from where it has been."""

import numpy as np

from viewpoint.geometry.angles import Floats

KMH = 3.6  # in a metre a second
STANDING_KMH = 0.5  # less is only the jitter of the fit
# The spread in seconds of the window over which a line is fitted, by the box's side in pixels: a small one jitters.
SIDES, WINDOWS = (30, 100), (0.9, 0.4)
# Seconds: the window's reach, and the least spread of times that will do.
REACH, SHORTEST = 1.8, 0.06
# A place that is further from the line than this many times what is usual counts for less, as does a hidden vehicle's.
OUTLIER, ROUNDS = 2.0, 5


def speeds_at(moments: Floats, sides: Floats, times: Floats, places: Floats, weights: Floats) -> Floats:
    """In km/h, for boxes of those sides, from (N, 3) places in metres. NaN where they are too few."""
    offsets, windows = times - moments[:, None], np.interp(sides, SIDES, WINDOWS)[:, None]
    near = robust = weights * np.exp(-0.5 * (offsets / windows) ** 2) * (np.abs(offsets) <= REACH) + 1e-12
    for _ in range(ROUNDS):
        shares = robust / robust.sum(axis=1, keepdims=True)
        centred = offsets - (shares * offsets).sum(axis=1, keepdims=True)
        variances = (shares * centred**2).sum(axis=1, keepdims=True) + 1e-12
        velocities = shares * centred @ places / variances
        errors = np.linalg.norm(places - (shares @ places)[:, None] - centred[..., None] * velocities[:, None], axis=2)
        robust = near / (1 + (errors / (OUTLIER * (shares * errors).sum(axis=1, keepdims=True) + 1e-6)) ** 2)
    speeds = KMH * np.linalg.norm(velocities, axis=1)
    return np.where(variances[:, 0] >= SHORTEST**2, speeds * (speeds > STANDING_KMH), np.nan)
