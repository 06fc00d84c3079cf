"""From a belief to probabilities, through two logistic curves that were fitted when the model was made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from predict.belief import Belief
from viewpoint.geometry.angles import Floats


@dataclass(frozen=True)
class Calibration:
    """Weights for `evidence`. The defaults take the object to be there, and the distribution at its word."""

    presence: Sequence[float] = (0.0, 0.0, 20.0)
    correctness: Sequence[float] = (1.0, 0.0, 0.0)

    def probabilities(self, belief: Belief) -> tuple[float, float]:
        """That there is a whole object, and that there is one and its azimuth is right."""
        present, right = logistic(np.array([self.presence, self.correctness]) @ evidence(belief)).tolist()
        return present, present * right


def logistic(logits: ArrayLike) -> Floats:
    """Through tanh, which cannot overflow."""
    return (1 + np.tanh(np.divide(logits, 2))) / 2


def evidence(belief: Belief) -> tuple[float, float, float]:
    agreement = min(max(belief.agreement, 1e-3), 1 - 1e-3)
    return math.log(agreement / (1 - agreement)), belief.objectness, 1.0
