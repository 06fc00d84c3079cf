"""Which boxes of consecutive frames are one object. It needs only the boxes, so it can run ahead of the encoder."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, overlaps
from viewpoint.geometry.frame import Detection

# A box that overlaps a likelier one by the first is its double. By the second, it may go on a track but starts none.
DOUBLED, CROWDED = 0.6, 0.3
# Each round of matching: how much the boxes are grown, and their least overlap then.
ROUNDS = ((1.0, 0.3), (2.0, 0.2))
# A track is confirmed by so many of the detector's boxes, over so many seconds.
CONFIRMING_BOXES, CONFIRMING_SECONDS = 2, 0.28
# The seconds that a track outlives its last box, before and after that. It may always miss one search.
TRIAL_PATIENCE, PATIENCE = 0.2, 2.0
# Standard deviations in sizes of the box: of its edges, of its first speed, and of the change in that over a second.
JITTER, FIRST_SPEED, ACCELERATION = 0.07, 4.0, 1.0
SIDE_GAIN = 0.3  # sides change far more slowly than they seem to as other things hide them
MOST_GROWTH = 0.15  # that is expected between two boxes
# Seconds until an object is encoded again: if its box is new or has changed, if it is steady, and if it is still.
CHANGED_WAIT, STEADY_WAIT, STILL_WAIT = 0.27, 0.75, 1.9
# In sizes of the box: a change of a side, a change of place, and what is neither.
CHANGED_SIDE, CHANGED_PLACE, UNMOVED = 0.15, 1.0, 0.05


class Link(NamedTuple):
    detection: Detection
    key: int  # of its track, confirmed or not
    confirmed: bool
    due: bool  # to be encoded


class Trail:
    """A Kalman filter for the centre and the logarithms of the sides, which all share one covariance."""

    def __init__(self, key: int, box: Box, time: float) -> None:
        self.key, self.first, self.last, self.boxes, self.missed = key, time, time, 1, 0
        self._state, self._rates = _state_of(box), np.zeros(4)
        self._covariance = np.diag([JITTER, FIRST_SPEED]) ** 2
        self._encoded, self._times_encoded = (self._state, -math.inf), 0

    @property
    def confirmed(self) -> bool:
        return self.boxes >= CONFIRMING_BOXES and self.last - self.first >= CONFIRMING_SECONDS - 1e-6

    def is_over(self, time: float) -> bool:
        return self.missed > 1 and time - self.last > (PATIENCE if self.confirmed else TRIAL_PATIENCE)

    def expected(self, time: float) -> Floats:
        state = self._moved(time - self.last)[0]
        return np.concatenate([state[:2] - (half := np.exp(state[2:]) / 2), state[:2] + half])

    def add(self, box: Box, time: float, detected: bool = True) -> None:
        seconds = time - self.last
        state, rates = self._moved(seconds)
        step, noise = np.array([[1, seconds], [0, 1]]), np.array([[seconds**2 / 3, seconds / 2], [seconds / 2, 1]])
        covariance = step @ self._covariance @ step.T + ACCELERATION**2 * seconds * noise
        gain, error = covariance[0] / (covariance[0, 0] + JITTER**2), _state_of(box) - state
        self._state, self._rates = state + gain[0] * error, rates + gain[1] * error * (1, 1, SIDE_GAIN, SIDE_GAIN)
        self._covariance = covariance - np.outer(gain, covariance[0])
        self.last, self.boxes, self.missed = time, self.boxes + detected, 0

    def take_turn(self) -> bool:
        """Whether its last box is to be encoded."""
        state, time = self._encoded
        change = np.abs(self._state - state) / (*np.exp(state[2:]), 1, 1)
        is_new = (
            self._times_encoded < CONFIRMING_BOXES or change[2:].max() > CHANGED_SIDE or change.max() > CHANGED_PLACE
        )
        if self.last - time < (CHANGED_WAIT if is_new else STEADY_WAIT if change.max() > UNMOVED else STILL_WAIT):
            return False
        self._encoded, self._times_encoded = (self._state, self.last), self._times_encoded + 1
        return True

    def _moved(self, seconds: float) -> tuple[Floats, Floats]:
        """At a steady speed on the road, a box that grows also speeds up across the picture.

        Its sides then grow together. One that grows alone is coming into view, and will soon stop.
        """
        rate = sorted([0, *self._rates[2:].tolist()])[1]
        growth = 1 / (1 - min(max(rate * seconds, -1), MOST_GROWTH))
        change = self._rates * seconds * growth
        change[2:] = math.log(growth)
        return self._state + change, self._rates * (growth**2, growth**2, 1, 1)


class Linker:
    def __init__(self) -> None:
        self._trails, self._given, self._keys = list[Trail](), dict[int, Trail](), count()

    def end_tracks(self) -> None:
        """But for those that came with the boxes."""
        self._trails = []

    def keys(self) -> set[int]:
        """Of the tracks that may go on."""
        return {trail.key for trail in (*self._trails, *self._given.values())}

    def __call__(self, detections: Sequence[Detection], time: float, detected: bool = True) -> list[Link]:
        """For the next frame's boxes, in their order, but without doubles. A box that has a track keeps it.

        Boxes that were not `detected`, but carried over from the last frame, neither start nor confirm a track.
        """
        self._trails = [trail for trail in self._trails if not trail.is_over(time)]
        self._given = {track: trail for track, trail in self._given.items() if not trail.is_over(time)}
        for trail in (*self._trails, *self._given.values()):
            trail.missed += detected
        boxes = [detection.box for detection in detections if detection.box]
        free = [row for row, detection in enumerate(detections) if detection.track is None]
        trails = self._linked(boxes, sorted(free, key=lambda row: -(detections[row].score or 0)), time, detected)
        for row, track in enumerate(detection.track for detection in detections):
            if track is not None:
                if track in self._given:
                    self._given[track].add(boxes[row], time)
                trails[row] = self._given[track] = self._given.get(track) or Trail(next(self._keys), boxes[row], time)
        return [
            Link(detections[row], trail.key, trail.confirmed or row not in free, trail.take_turn())
            for row, trail in sorted(trails.items())
        ]

    def _linked(self, boxes: Sequence[Box], likeliest: Sequence[int], time: float, detected: bool) -> dict[int, Trail]:
        shares, rows = overlaps(boxes, boxes), list[int]()
        for row in likeliest:
            rows += [row] * bool((shares[row, rows] <= DOUBLED).all())
        trails = self._matched(boxes, rows, time)
        for row, trail in trails.items():
            trail.add(boxes[row], time, detected)
        for row in rows:
            if detected and row not in trails and (shares[row, list(trails)] <= CROWDED).all():
                self._trails.append(trail := Trail(next(self._keys), boxes[row], time))
                trails[row] = trail
        return trails

    def _matched(self, boxes: Sequence[Box], rows: Sequence[int], time: float) -> dict[int, Trail]:
        """The best pairs first. A track counts for less while it is new or lost."""
        matched, taken = dict[int, Trail](), set[int]()
        expected = [Box(*trail.expected(time).tolist()) for trail in self._trails]
        standing = np.array([(1 if one.confirmed else 0.7) / (1 + 0.5 * (time - one.last)) for one in self._trails])
        for growth, least in ROUNDS:
            shares = overlaps([boxes[row].grown(growth) for row in rows], [box.grown(growth) for box in expected])
            pairs = np.argwhere(shares >= least)
            for at, number in pairs[np.argsort(-(shares * standing)[tuple(pairs.T)], kind="stable")].tolist():
                if rows[at] not in matched and number not in taken:
                    matched[rows[at]] = self._trails[number]
                    taken.add(number)
        return matched


def _state_of(box: Box) -> Floats:
    return np.array([*box.centre, math.log(box.width), math.log(box.height)])
