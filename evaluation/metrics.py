"""The figures of the thesis's Table 6.1, and the flip rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewpoint.angles import Floats, angle_error

AZIMUTH_THRESHOLDS = (5, 10, 15, 20, 25, 30)
ELEVATION_THRESHOLDS = (5, 10, 15)
# A flip is an answer within this many degrees of the opposite direction.
FLIP_TOLERANCE = 30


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


def score(predicted: ArrayLike, true: ArrayLike) -> Scores:
    """Both are (N, 2) azimuths and elevations. A true elevation may be NaN."""
    # Rounded, so that an error of exactly a threshold is within it.
    azimuth, elevation = angle_error(predicted, true).round(9).T
    elevation = elevation[~np.isnan(elevation)]
    return Scores(
        len(azimuth),
        AngleScores.of(azimuth, AZIMUTH_THRESHOLDS),
        AngleScores.of(elevation, ELEVATION_THRESHOLDS) if len(elevation) else None,
        _percentage(azimuth >= 180 - FLIP_TOLERANCE),
    )


def _percentage(flags: np.ndarray) -> float:
    return float(100 * flags.mean())
