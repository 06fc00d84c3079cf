"""Render for CNN's estimator: a trained head scores circular bins of azimuth, elevation and tilt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from predict.encoder import Features
from predict.estimate.posterior import Posterior, peak_of
from viewpoint.geometry.angles import Floats, signed_difference


@dataclass(frozen=True)
class HeadEstimator:
    bin_widths: Sequence[float]  # degrees. Bin 0 is centred on 0
    middle_elevation: float = 0.0  # of those trained on. Where the bins' circle closes, the nearer reading is taken

    def __call__(
        self, features: Features, similarities: Floats | None = None, labels: np.ndarray | None = None
    ) -> Posterior:
        odds = np.exp(features["angles"] - features["angles"].max(axis=1, keepdims=True), dtype=float)
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        azimuth, *peaks = map(peak_of, probabilities)
        widths, middles = np.array(self.bin_widths[1:]), np.array([self.middle_elevation, 0])
        elevation, tilt = (middles + signed_difference(peaks, middles / widths) * widths).tolist()
        elevation, size = min(max(elevation, -90), 90), np.exp(features["size"]) if "size" in features else None
        return Posterior(azimuth, elevation, tilt, probabilities[0], float(features["presence"]), size)
