"""A track's azimuth as a hidden Markov chain on the circle: it turns gradually, and any frame may see it flipped.

The encoder is sure of the axis along which a vehicle lies long before it can tell the front from the rear. So each
frame's evidence has two parts, and the second counts by the size of the box, and beside the vehicle's motion.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from predict.estimate.posterior import BINS, DEGREES, TOLERANCE, blurred, peak_of
from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats, angle_error
from viewpoint.geometry.boxes import Box

TURN = 18.0  # degrees: the spread of the turn over a second
BLUNDER = 0.05  # the odds of a frame that is simply wrong
JUMP = 1e-9  # the chance that a track passes to another vehicle
# The most log odds of front against rear that a frame's looks can give, by the side of its box in pixels.
SIDES, SUREST = (20, 68), (1, 8)
# Those of a moving vehicle's going forwards. So one that reverses must be seen clearly.
FORWARDS = 4.0
# Frames repeat each other's mistakes, so each counts for only this share, and less if its box is smaller than SIDES.
FRAME_SHARE = 0.35
# A box is moving once it has gone from the first of these to the second, in its own sides.
MOVED = (0.08, 0.3)
MOVING_CONFIDENCE = 0.95


class Motion(NamedTuple):
    azimuth: float = 0.0  # that a vehicle would show if it faced where it is going
    certainty: float = 0.0  # that it is going anywhere


class Keyframe(NamedTuple):
    """One in which a track was encoded."""

    view: Prediction
    time: float
    weight: float
    motion: Motion
    likelihood: Floats
    filtered: Floats  # the posterior, given this frame and the earlier ones

    @classmethod
    def after(cls, last: "Keyframe | None", view: Prediction, motion: Motion) -> "Keyframe":
        side, time = math.sqrt(view.box.area), view.time or 0
        weight = min(side / SIDES[1], 1) * (0.5 if any(view.cut_edges) else 1)
        facing = np.cos(np.radians(DEGREES - view.azimuth))
        front, surest = np.clip(view.distribution[facing > 0].sum(), 1e-6, 1 - 1e-6), np.interp(side, SIDES, SUREST)
        looks = view.presence * np.clip(np.log(front / (1 - front)), -surest, surest) * np.tanh(4 * facing)
        goes = FORWARDS * motion.certainty * np.tanh(4 * np.cos(np.radians(DEGREES - motion.azimuth)))
        axis = view.presence * (view.distribution + view.distribution[DEGREES - 180])
        likelihood = (axis + (1 - view.presence + BLUNDER) / BINS) * np.exp(FRAME_SHARE * weight * (looks + goes) / 2)
        filtered = likelihood * (_carried(last.filtered, time - last.time) if last else 1)
        return cls(view, time, weight, motion, likelihood, filtered / filtered.sum())


class Smoothed(NamedTuple):
    azimuth: float
    distribution: Floats
    confidence: float
    presence: float


def smooth(keyframes: Sequence[Keyframe]) -> list[Smoothed]:
    """Each of a track's keyframes given all the others."""
    posteriors = [keyframes[-1].filtered]
    later: Floats = np.ones(BINS)
    for keyframe, following in zip(keyframes[-2::-1], keyframes[:0:-1], strict=True):
        later = _carried(later * following.likelihood, following.time - keyframe.time)
        posteriors.insert(0, (odds := keyframe.filtered * later) / odds.sum())
    azimuths, weights = np.array(list(map(peak_of, posteriors))), [keyframe.weight for keyframe in keyframes]
    seen, confidence, presence, going, moving = np.transpose(
        [(key.view.azimuth, key.view.confidence, key.view.presence, *key.motion) for key in keyframes]
    )
    # The chain is too sure of a mistake that is repeated, so an answer is trusted no more than what upholds it.
    by_looks = confidence * (angle_error(azimuths, seen) <= TOLERANCE)
    on_axis = angle_error(2 * azimuths, 2 * seen) <= 2 * TOLERANCE
    by_motion = MOVING_CONFIDENCE * moving * on_axis * (angle_error(azimuths, going) < 90)
    upheld = np.maximum(by_looks, by_motion)
    trusts = np.maximum(upheld, np.average(upheld, weights=weights))
    presences = np.maximum(np.maximum(presence, np.average(presence, weights=weights)), trusts)
    return [
        Smoothed(
            azimuth, posterior, min(posterior[angle_error(DEGREES, azimuth) <= TOLERANCE].sum().item(), trust), there
        )
        for azimuth, posterior, trust, there in zip(
            azimuths.tolist(), posteriors, trusts.tolist(), presences.tolist(), strict=True
        )
    ]


def motion_between(earlier: Box, view: Prediction) -> Motion:
    """Before a fixed camera. What comes nearer sinks in the picture as the camera is high, and grows as it is close."""
    box, side = view.box, math.sqrt(view.box.area)
    right, down = np.subtract(box.centre, earlier.centre) / side
    is_whole = not any(view.cut_edges + earlier.cut_edges(*view.image_size))
    growth = math.log(box.area / earlier.area) / 2 * is_whole
    sinking, growing = math.sin(math.radians(max(view.elevation, 0))), side / max(view.image_size)
    nearer = (down * sinking + growth * growing) / (sinking**2 + growing**2)
    moved = math.hypot(right, nearer * math.hypot(sinking, growing))
    return Motion(math.degrees(math.atan2(-right, nearer)), float(np.interp(moved, MOVED, (0, 1))))


def _carried(odds: Floats, seconds: float) -> Floats:
    return blurred(odds / odds.sum(), min(max(round(TURN * math.sqrt(seconds)), 2), 90)).clip(0) + JUMP / BINS
