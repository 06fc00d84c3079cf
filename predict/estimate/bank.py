"""The thesis's estimator: the viewpoint of the renders that are nearest by cosine."""

from dataclasses import dataclass, replace

import numpy as np

from predict.encoder import Features
from predict.estimate.head import HeadEstimator
from predict.estimate.posterior import BINS, WINDOW, Posterior, blurred
from viewpoint.geometry.angles import Floats, angle_error, signed_difference, wrapped

# A neighbour's weight falls by e for each step of this size below the best similarity.
FROZEN_TEMPERATURE, TRAINED_TEMPERATURE = 0.02, 0.04


@dataclass(frozen=True)
class BankEstimator:
    """The angles are a weighted mean of the renders round the nearest, so they can fall between renders."""

    head: HeadEstimator | None = None  # a trained encoder's, for what no bank holds: tilt, size and presence

    def __call__(self, features: Features, similarities: Floats, labels: np.ndarray) -> Posterior:
        best, temperature = similarities.argmax(), TRAINED_TEMPERATURE if self.head else FROZEN_TEMPERATURE
        rows = np.flatnonzero(similarities > similarities[best] - 8 * temperature)
        azimuths, weights = labels["azimuth"][rows], np.exp((similarities[rows] - similarities[best]) / temperature)
        distribution = blurred(np.bincount(np.rint(azimuths).astype(int) % BINS, weights, BINS), 4).clip(0)
        # With a trained encoder, the render at the distribution's peak is flipped less often than the nearest.
        nearest = rows[angle_error(azimuths, distribution.argmax()).argmin()] if self.head else best
        centre = labels["azimuth"][nearest]
        turns = signed_difference(azimuths, centre)
        weights *= np.abs(turns) <= WINDOW
        azimuth = wrapped(centre + np.average(turns, weights=weights))
        elevation = float(np.average(labels["elevation"][rows], weights=weights))
        distribution /= distribution.sum()
        if self.head:
            return replace(self.head(features), azimuth=azimuth, elevation=elevation, distribution=distribution)
        return Posterior(azimuth, elevation, None, distribution, float(similarities[best]))
