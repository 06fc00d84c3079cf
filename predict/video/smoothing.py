"""A track's azimuth as a hidden Markov chain on the circle: it turns gradually, and any frame may see it flipped."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from predict.belief import DEGREES, TOLERANCE, blurred, peak_of
from predict.encoder import BINS
from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats, angle_error

# The spread of the turn between frames, in degrees a second, and its least, in degrees.
TURN_RATE, LEAST_TURN = 45.0, 2.0
# The odds of a flipped frame, and of one that is simply wrong. Such frames come in runs, so these are generous.
FLIP, BLUNDER = 0.2, 0.05
# The chance that a track passes to another vehicle.
JUMP = 1e-9


def smooth_track(times: Sequence[float], views: Sequence[Prediction]) -> list[Prediction]:
    """Each view with its azimuth and distribution given all the others."""
    evidence = [_likelihood(view) for view in views]
    turns = np.maximum(TURN_RATE * np.abs(np.diff(times)), LEAST_TURN).clip(max=90).round().tolist()
    before, after = _passed_on(evidence, turns), _passed_on(evidence[::-1], turns[::-1])[::-1]
    posteriors = [(odds := np.prod(own, axis=0)) / odds.sum() for own in zip(before, evidence, after, strict=True)]
    azimuths = [peak_of(own) for own in posteriors]
    upheld = angle_error(azimuths, [view.azimuth for view in views]) <= TOLERANCE
    # A frame that is overruled has no confidence of its own in the answer, so it takes the track's.
    shared = float(np.mean(upheld * [view.confidence for view in views]))
    return [
        replace(view, azimuth=azimuth, distribution=posterior, confidence=view.confidence if kept else shared)
        for view, azimuth, posterior, kept in zip(views, azimuths, posteriors, upheld, strict=True)
    ]


def _likelihood(view: Prediction) -> Floats:
    seen = view.presence * view.distribution
    return seen + FLIP * seen[DEGREES - 180] + (1 - view.presence + BLUNDER) / BINS


def _passed_on(evidence: Sequence[Floats], turns: Sequence[float]) -> list[Floats]:
    """What the earlier frames say of each."""
    messages = [np.full(BINS, 1 / BINS)]
    for own, turn in zip(evidence, turns, strict=False):
        belief = messages[-1] * own
        messages.append(blurred(belief / belief.sum(), turn).clip(0) + JUMP / BINS)
    return messages
