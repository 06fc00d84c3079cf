"""The thesis's estimator: the viewpoint of the renders that are nearest by cosine."""

from dataclasses import dataclass, replace

import numpy as np

from predict.encoder import Features
from predict.estimate.head import HeadEstimator
from predict.estimate.posterior import BINS, WINDOW, Posterior, blurred
from predict.estimate.search import best_rows
from viewpoint.geometry.angles import Floats, angle_error, signed_difference, wrapped

# A neighbour's weight falls by e for each step of this size below the best similarity.
FROZEN_TEMPERATURE, TRAINED_TEMPERATURE = 0.02, 0.04
# So many of the nearest renders are tried as the centre of a cluster, whose weight falls by e at this many degrees.
CENTRES, CLUSTER_SPREAD = 64, 30


@dataclass(frozen=True)
class BankEstimator:
    """The angles are a weighted mean of the renders round the nearest, so they can fall between renders."""

    head: HeadEstimator | None = None  # a trained encoder's, for what no bank holds: tilt, size and presence

    def __call__(self, features: Features, similarities: Floats, labels: np.ndarray) -> Posterior:
        best, temperature = similarities.argmax(), TRAINED_TEMPERATURE if self.head else FROZEN_TEMPERATURE
        rows = np.flatnonzero(similarities > similarities[best] - 8 * temperature)
        azimuths, elevations = labels["azimuth"][rows], labels["elevation"][rows]
        weights = np.exp((similarities[rows] - similarities[best]) / temperature)
        distribution = blurred(np.bincount(np.rint(azimuths).astype(int) % BINS, weights, BINS), 4).clip(0)
        # The render where the neighbours are densest is flipped less often than the nearest.
        if self.head:
            centre = azimuths[angle_error(azimuths, distribution.argmax()).argmin()]
            weights *= angle_error(azimuths, centre) <= WINDOW
        else:
            centre, weights = _densest(azimuths, elevations, weights)
        azimuth = wrapped(centre + np.average(signed_difference(azimuths, centre), weights=weights))
        elevation = float(np.average(elevations, weights=weights))
        distribution /= distribution.sum()
        if self.head:
            return replace(self.head(features), azimuth=azimuth, elevation=elevation, distribution=distribution)
        return Posterior(azimuth, elevation, None, distribution, float(similarities[best]))


def _densest(azimuths: Floats, elevations: Floats, weights: Floats) -> tuple[float, Floats]:
    """The azimuth of the heaviest cluster, and the weights within it. A frozen network confuses above with below."""
    centres = best_rows(weights, CENTRES)[:, None]
    distances = np.hypot(angle_error(azimuths, azimuths[centres]), elevations - elevations[centres])
    kernels = np.exp(-((distances / CLUSTER_SPREAD) ** 2))
    heaviest = (kernels @ weights).argmax()
    return azimuths[centres[heaviest, 0]], weights * kernels[heaviest]
