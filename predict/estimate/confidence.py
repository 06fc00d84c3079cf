"""From a posterior to probabilities, through two logistic curves that were fitted when the model was made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from predict.estimate.posterior import Posterior
from viewpoint.geometry.angles import Floats


@dataclass(frozen=True)
class Calibration:
    """Weights for `evidence`. The defaults take the object to be there, and the distribution at its word."""

    presence: Sequence[float] = (0.0, 0.0, 20.0)
    correctness: Sequence[float] = (1.0, 0.0, 0.0)

    def probabilities(self, posterior: Posterior) -> tuple[float, float]:
        """That there is a whole object, and that there is one and its azimuth is right."""
        present, right = logistic(np.array([self.presence, self.correctness]) @ evidence(posterior)).tolist()
        return present, present * right


def logistic(logits: ArrayLike) -> Floats:
    """Through tanh, which cannot overflow."""
    return (1 + np.tanh(np.divide(logits, 2))) / 2


def evidence(posterior: Posterior) -> tuple[float, float, float]:
    agreement = min(max(posterior.agreement, 1e-3), 1 - 1e-3)
    return math.log(agreement / (1 - agreement)), posterior.objectness, 1.0
