"""What a model makes of one crop: its angles, and a distribution over azimuth."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from predict.encoder import BIN_WIDTHS, BINS, Outputs
from predict.search import Scan
from viewpoint.geometry.angles import Floats, angle_error, signed_difference

# An azimuth within this many degrees is right.
TOLERANCE = 30
# A neighbour's weight falls by e for each step of this size below the best similarity.
TEMPERATURE = 0.02
# Degrees round a peak that are averaged. What lies beyond is another guess, such as a flip, not noise.
WINDOW = 20
MODES_APART, LEAST_MODE = 45, 0.1

DEGREES = np.arange(BINS)


class Mode(NamedTuple):
    azimuth: float
    probability: float


@dataclass(frozen=True)
class Belief:
    azimuth: float
    elevation: float
    tilt: float | None
    distribution: Floats  # (360,): the probability of each whole degree of azimuth
    objectness: float  # greater where there is a whole object, on a scale of the model's own

    @classmethod
    def from_scores(cls, outputs: Outputs) -> "Belief":
        """From a trained encoder."""
        odds = np.exp(outputs["angles"] - outputs["angles"].max(axis=1, keepdims=True), dtype=float)
        shares = odds / odds.sum(axis=1, keepdims=True)
        azimuth, *others = map(peak_of, shares)
        elevation, tilt = (signed_difference(others, 0) * BIN_WIDTHS[1:]).tolist()
        return cls(azimuth, elevation, tilt, shares[0], float(outputs["presence"]))

    @classmethod
    def from_bank(cls, scan: Scan) -> "Belief":
        """The angles are a weighted mean of the renders round the nearest, so they can fall between renders."""
        similarities, labels, [best] = scan.similarities, scan.labels, scan.nearest(1)
        rows = np.flatnonzero(similarities > similarities[best] - 8 * TEMPERATURE)
        azimuths, weights = labels["azimuth"][rows], np.exp((similarities[rows] - similarities[best]) / TEMPERATURE)
        weights[np.searchsorted(rows, scan.exact) :] *= scan.weight
        counts = np.bincount(np.rint(azimuths).astype(int) % BINS, weights, BINS)
        distribution = blurred(counts, 4).clip(0)
        turns = signed_difference(azimuths, labels["azimuth"][best])
        weights *= np.abs(turns) <= WINDOW
        azimuth = _wrapped(labels["azimuth"][best] + np.average(turns, weights=weights))
        elevation = float(np.average(labels["elevation"][rows], weights=weights))
        return cls(azimuth, elevation, None, distribution / distribution.sum(), float(similarities[best]))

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
    return _wrapped(peak + turns @ weights / weights.sum())


def _wrapped(azimuth: float) -> float:
    return round(float(azimuth), 9) % 360  # a hair under zero would wrap to 360.0
