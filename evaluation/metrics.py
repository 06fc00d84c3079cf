"""The figures of the thesis's Table 6.1, the flip rate, and how far confidence can be trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from predict.belief import TOLERANCE
from viewpoint.angles import Floats, angle_error

AZIMUTH_THRESHOLDS = (5, 10, 15, 20, 25, 30)
ELEVATION_THRESHOLDS = (5, 10, 15)
# A flip is an answer within this many degrees of the opposite direction.
FLIP_TOLERANCE = 30
CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class AngleScores:
    median: float  # error, in degrees
    within: dict[int, float]  # percentages, by threshold in degrees

    @classmethod
    def of(cls, errors: Floats, thresholds: tuple[int, ...]) -> "AngleScores":
        return cls(float(np.median(errors)), {limit: _percentage(errors <= limit) for limit in thresholds})


@dataclass(frozen=True)
class Scores:
    count: int
    azimuth: AngleScores
    elevation: AngleScores | None  # over the photos whose elevation is labelled
    flips: float  # percentage
    calibration_error: float
    auroc: float | None  # None unless some answers are right and some wrong


def score(predicted: ArrayLike, true: ArrayLike, confidences: ArrayLike) -> Scores:
    """The first two are (N, 2) azimuths and elevations. A true elevation may be NaN."""
    # Rounded, so that an error of exactly a threshold is within it.
    azimuth, elevation = angle_error(predicted, true).round(9).T
    elevation = elevation[~np.isnan(elevation)]
    return Scores(
        len(azimuth),
        AngleScores.of(azimuth, AZIMUTH_THRESHOLDS),
        AngleScores.of(elevation, ELEVATION_THRESHOLDS) if len(elevation) else None,
        _percentage(azimuth >= 180 - FLIP_TOLERANCE),
        calibration_error(np.asarray(confidences), azimuth <= TOLERANCE),
        auroc(np.asarray(confidences), azimuth <= TOLERANCE),
    )


def calibration_error(confidences: Floats, right: np.ndarray) -> float:
    """The expected gap between confidence and the share right, over equal bins of confidence."""
    bins = np.minimum(confidences * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def auroc(confidences: Floats, right: np.ndarray) -> float | None:
    """The chance that a right answer has more confidence than a wrong one. A tie counts half."""
    if right.all() or not right.any():
        return None
    wrong = np.sort(confidences[~right])
    below, not_above = np.searchsorted(wrong, confidences[right]), np.searchsorted(wrong, confidences[right], "right")
    return float(np.mean(below + not_above) / 2 / len(wrong))


def _percentage(flags: np.ndarray) -> float:
    return float(100 * flags.mean())
