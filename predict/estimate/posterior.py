"""What a model makes of one crop: its angles, and a distribution over azimuth."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from viewpoint.geometry.angles import Floats, angle_error, wrapped

BINS = 360
# An azimuth within this many degrees is right.
TOLERANCE = 30
# Degrees round a peak that are averaged. What lies beyond is another guess, such as a flip, not noise.
WINDOW = 20
MODES_APART, LEAST_MODE = 45, 0.1

DEGREES = np.arange(BINS)


class Mode(NamedTuple):
    azimuth: float
    probability: float


@dataclass(frozen=True)
class Posterior:
    azimuth: float
    elevation: float
    tilt: float | None
    distribution: Floats  # (360,): the probability of each whole degree of azimuth
    objectness: float  # greater where there is a whole object, on a scale of the model's own
    size: Floats | None = None  # length, width and height in metres, if the encoder has learnt them

    @property
    def agreement(self) -> float:
        """The distribution's share within the tolerance of the azimuth."""
        return float(self.distribution[angle_error(DEGREES, self.azimuth) <= TOLERANCE].sum())


def find_modes(distribution: Floats, answer: float) -> tuple[Mode, ...]:
    """The answer, then the distribution's other distinct peaks, likeliest first."""
    smooth, azimuths = blurred(distribution, 7), [answer]
    rising = smooth > smooth[DEGREES - 1]
    peaks = np.flatnonzero(rising & ~rising[DEGREES + 1 - BINS] & (smooth > 1.05 / BINS))
    for peak in peaks[np.argsort(-smooth[peaks])]:
        if angle_error(azimuths, peak).min() >= MODES_APART:
            azimuths.append(_mean_near(distribution, peak))
    errors = angle_error(DEGREES[:, None], azimuths)
    shares = np.bincount(errors.argmin(axis=1), distribution * (errors.min(axis=1) <= TOLERANCE), len(azimuths))
    first, *others = map(Mode, azimuths, shares.clip(max=1).tolist())
    return first, *sorted((mode for mode in others if mode.probability >= LEAST_MODE), key=lambda mode: -mode[1])


def peak_of(shares: Floats) -> float:
    """The bin, with its fraction, round which a circular distribution is densest."""
    return _mean_near(shares, int(blurred(shares, 7).argmax()))


def blurred(values: np.ndarray, spread: float) -> Floats:
    """Round the circle, with a Gaussian of so many bins."""
    return np.fft.irfft(np.fft.rfft(values) * _gains(spread))


@cache
def _gains(spread: float) -> Floats:
    return np.exp(-2 * (np.pi * spread / BINS * np.arange(BINS // 2 + 1)) ** 2)


def _mean_near(shares: Floats, peak: int) -> float:
    turns = np.arange(-WINDOW, WINDOW + 1)
    weights = shares[(peak + turns) % BINS] + 1e-30
    return wrapped(peak + turns @ weights / weights.sum())
