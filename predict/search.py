"""From cosine similarities to a viewpoint."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from viewpoint.angles import Floats, signed_difference

# A neighbour's weight falls by e for each step of this size below the best similarity.
TEMPERATURE = 0.02
# Degrees of azimuth round the best match. Neighbours beyond are other guesses, such as flips, not noise.
WINDOW = 20


@dataclass(frozen=True)
class Match:
    """A render in the bank."""

    cad: str
    view: int  # its place among that CAD model's renders
    azimuth: float
    elevation: float
    similarity: float  # cosine


def best_rows(similarities: Floats, count: int) -> NDArray[np.intp]:
    """The indices of the `count` greatest similarities, greatest first."""
    if count == 1:
        return similarities.argmax(keepdims=True)
    rows = np.argpartition(-similarities, min(count, len(similarities)) - 1)[:count]
    return rows[np.lexsort((rows, -similarities[rows]))]


def refined_angles(similarities: Floats, labels: np.ndarray, best: int) -> tuple[float, float]:
    """The similarity-weighted mean azimuth and elevation of the rows round the best, which may fall between renders."""
    rows = np.flatnonzero(similarities > similarities[best] - 8 * TEMPERATURE)
    turns = signed_difference(labels["azimuth"][rows], labels["azimuth"][best])
    weights = np.exp((similarities[rows] - similarities[best]) / TEMPERATURE) * (np.abs(turns) <= WINDOW)
    azimuth = float(labels["azimuth"][best] + np.average(turns, weights=weights))
    # A hair under zero would wrap to 360.0.
    return round(azimuth, 9) % 360, float(np.average(labels["elevation"][rows], weights=weights))
