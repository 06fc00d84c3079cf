"""From a box for each patch to a box for each object."""

from collections.abc import Iterator

import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import SMALLEST_SIDE, Box, intersections, overlaps

LEAST_PROBABILITY = 0.1  # of a patch that votes
AGREEING = 0.4  # the overlap of two votes for one box
PART = 0.7  # a box that has this share of its area inside another is a part of it
LEAST_VOTE = 0.35


def elect(boxes: Floats, probabilities: Floats, likenesses: Floats) -> Iterator[tuple[float, Box]]:
    """The box that most patches agree on, and then that of the rest, until none is left."""
    voters = (probabilities > LEAST_PROBABILITY) & ((boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= SMALLEST_SIDE)
    boxes, probabilities, likenesses = boxes[voters], probabilities[voters], likenesses[voters]
    agreement, areas = overlaps(boxes, boxes), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    agreement[agreement < AGREEING] = 0
    while probabilities.any():
        weights = agreement[(agreement @ probabilities * (probabilities > 0)).argmax()] * probabilities
        box, support = Box(*np.average(boxes, 0, weights).tolist()), weights.sum()
        vote = 2 * support**0.25 * np.average(probabilities, weights=weights) * np.average(likenesses, weights=weights)
        if vote >= LEAST_VOTE:
            yield float(vote), box
        probabilities = probabilities * (weights == 0) * (intersections(box, boxes)[0] < PART * areas)
