"""A track's azimuth as a hidden Markov chain on the circle: it turns gradually, and any frame may see it flipped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from predict.estimate.posterior import BINS, DEGREES, TOLERANCE, blurred, peak_of
from predict.jobs.outcomes import Outcome, Result, view_of
from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats, angle_error

# The spread of the turn between frames, in degrees a second, and its least, in degrees.
TURN_RATE, LEAST_TURN = 45.0, 2.0
# The odds of a flipped frame, and of one that is simply wrong. Such frames come in runs, so these are generous.
FLIP, BLUNDER = 0.2, 0.05
# The chance that a track passes to another vehicle.
JUMP = 1e-9
# A frame is smoothed with at least this many on each side, if the clip has them.
CONTEXT = 40


def smoothed(frames: Iterable[list[Outcome]]) -> Iterator[list[Outcome]]:
    """A window slides over the frames, and lets go of those in its middle."""
    window, done = list[list[Outcome]](), 0
    for frame in frames:
        window.append(frame)
        if len(window) == done + 2 * CONTEXT:
            yield from _smooth_window(window)[done : done + CONTEXT]
            window, done = window[done:], CONTEXT
    yield from _smooth_window(window)[done:]


def smooth_track(views: Sequence[Prediction]) -> list[Prediction]:
    """Each view with its azimuth and distribution given all the others."""
    evidence = [_likelihood(view) for view in views]
    turns = (
        np.maximum(TURN_RATE * np.abs(np.diff([view.time or 0 for view in views])), LEAST_TURN)
        .clip(max=90)
        .round()
        .tolist()
    )
    before, after = _passed_on(evidence, turns), _passed_on(evidence[::-1], turns[::-1])[::-1]
    posteriors = [(odds := np.prod(parts, axis=0)) / odds.sum() for parts in zip(before, evidence, after, strict=True)]
    azimuths = list(map(peak_of, posteriors))
    upheld = angle_error(azimuths, [view.azimuth for view in views]) <= TOLERANCE
    # A frame that is overruled has no confidence of its own in the answer, so it takes the track's.
    shared = float(np.mean(upheld * [view.confidence for view in views]))
    return [
        replace(
            view,
            pose=view.pose.with_azimuth(azimuth),
            distribution=posterior,
            confidence=view.confidence if kept else shared,
        )
        for view, azimuth, posterior, kept in zip(views, azimuths, posteriors, upheld, strict=True)
    ]


def _smooth_window(window: Sequence[list[Outcome]]) -> list[list[Outcome]]:
    tracks = defaultdict(list)
    for view in (view for frame in window for view in map(view_of, frame) if view):
        tracks[view.detection.track].append(view)
    answers = {track: iter(smooth_track(views)) for track, views in tracks.items()}

    def smooth(row: Outcome) -> Outcome:
        return (
            replace(row, view=next(answers[row.view.detection.track])) if isinstance(row, Result) and row.view else row
        )

    return [list(map(smooth, frame)) for frame in window]


def _likelihood(view: Prediction) -> Floats:
    seen = view.presence * view.distribution
    return seen + FLIP * seen[DEGREES - 180] + (1 - view.presence + BLUNDER) / BINS


def _passed_on(evidence: Sequence[Floats], turns: Sequence[float]) -> list[Floats]:
    """What the earlier frames say of each."""
    messages = [np.full(BINS, 1 / BINS)]
    for likelihood, turn in zip(evidence, turns, strict=False):
        posterior = messages[-1] * likelihood
        messages.append(blurred(posterior / posterior.sum(), turn).clip(0) + JUMP / BINS)
    return messages
