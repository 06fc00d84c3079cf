"""Robust least squares for the place, size and rotation of 3D boxes, many at a time.

Each edge of a 2D box, and each coordinate of a keypoint, is a plane through the camera. A keypoint lies on its planes,
and an object's hull touches those of its box. That holds whatever the lens, once pixels have been turned into rays.
"""

from typing import NamedTuple

import numpy as np

from viewpoint.geometry.angles import Floats

ROUNDS, DAMPING, LONGEST_STEP = 5, 1.0, 0.4
# An error of more than so many standard deviations counts for less and less, by Cauchy's loss.
OUTLIER = 2.5
# A box lies between the hull's outline, at a slack of 0, and that of the 3D box, at 1. Labellers differ.
SLACK, SLACK_SPREAD = 0.15, 0.3
STEEPEST = np.radians(25)  # an object that seems to lean further from the road is taken to do so
# The parameters: the centre's offset from its ray, the logarithms of its distance and of the sides, a turn, the slack.
OFFSET, DISTANCE, SIDES, TURN, LOOSE, PARAMETERS = slice(0, 2), 2, slice(3, 6), slice(6, 9), 9, 10
EDGES = 4


class Evidence(NamedTuple):
    """For N objects, each in the frame of an upright camera that faces it. A weight is 1 / a standard deviation."""

    planes: Floats  # (N, 4 + 2K, 3): normals times weights. The box's come first, and point outwards
    cut: np.ndarray  # (N, 4): the edges that the object may pass
    hull: Floats  # (N, H, 3), in shares of the 3D box
    keypoints: Floats  # (N, 2K, 3), likewise: the point for each further plane
    rotation: Floats  # (N, 3, 3), from the object's frame
    turn_weights: Floats  # (N, 3), about the object's axes, in radians
    sides: Floats  # (N, 3), as expected, along those axes
    side_weights: Floats  # (N, 3, 3), which whiten the errors of their logarithms
    up: Floats  # (N, 3), the road's normal
    up_weight: Floats  # (N,), in radians
    height: Floats  # (N,), of the camera above the road
    road_weight: Floats  # (N,), of the angle at which the road is met


class Fit(NamedTuple):
    rotation: Floats  # (N, 3, 3)
    centre: Floats  # (N, 3)
    sides: Floats  # (N, 3)
    distance_spread: Floats  # (N,): the standard deviation, as a share
    loss: Floats  # (N,): twice the negative logarithm of the likelihood, less a constant


def fit_boxes(evidence: Evidence) -> Fit:
    state, rotation = _first_guess(evidence), _levelled(evidence)
    for number in range(ROUNDS):
        errors, slopes = _linearised(evidence, state, rotation)
        # Far from the answer, everything looks like an outlier.
        weights = 1 / (1 + (errors / (OUTLIER * max(4 - 2 * number, 1))) ** 2)
        weighted = slopes.swapaxes(1, 2) * weights[:, None]
        covariance = np.linalg.inv(weighted @ slopes + DAMPING * np.eye(PARAMETERS))
        step = -(covariance @ weighted @ errors[..., None])[..., 0]
        step /= np.maximum(np.abs(step[:, :LOOSE]).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        state, rotation = state + step, rotation @ _turned(step[:, TURN])
    centre, loss = _ray(state) * np.exp(state[:, DISTANCE, None]), -(OUTLIER**2) * np.log(weights).sum(axis=1)
    return Fit(rotation, centre, np.exp(state[:, SIDES]), np.sqrt(covariance[:, DISTANCE, DISTANCE]), loss)


def _first_guess(evidence: Evidence) -> Floats:
    """As far off as makes the object fill its box, if there were no perspective.

    A cut box is too small, and the object lies against the edge opposite the cut.
    """
    edges = evidence.planes[:, :EDGES]
    reach = ((edges @ evidence.rotation * evidence.sides[:, None]) @ evidence.hull.swapaxes(1, 2)).max(axis=2)
    distances = reach.reshape(-1, 2, 2).sum(axis=1) / np.abs(edges[..., 2].reshape(-1, 2, 2).sum(axis=1))
    state = np.zeros((len(edges), PARAMETERS))
    state[:, DISTANCE], state[:, SIDES], state[:, LOOSE] = np.log(distances.min(axis=1)), np.log(evidence.sides), SLACK
    gaps = (
        (reach * np.exp(-state[:, DISTANCE, None]) + edges[..., 2]) * np.roll(evidence.cut, 2, axis=1) * ~evidence.cut
    )
    state[:, OFFSET] = -(edges[..., :2] * (gaps / (edges**2).sum(axis=2))[..., None]).sum(axis=1)
    return state


def _levelled(evidence: Evidence) -> Floats:
    """The rotations, stood on any known road. Where the two disagree, the fit keeps to the one that it starts from."""
    up = (evidence.up[:, None] @ evidence.rotation)[:, 0]
    is_standing = (evidence.up_weight > 0) & (up[:, 2] > np.cos(STEEPEST))
    return evidence.rotation @ _turned(np.cross((0, 0, 1), up) * (2 * is_standing / (1 + np.abs(up[:, 2])))[:, None])


def _linearised(evidence: Evidence, state: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """The (N, M) errors, and their (N, M, PARAMETERS) derivatives."""
    parts = [part(evidence, state, rotation) for part in (_picture, _road, _priors)]
    errors, slopes = (np.concatenate(column, axis=1) for column in zip(*parts, strict=True))
    return errors, slopes


def _picture(evidence: Evidence, state: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """How far each point lies from its plane, as a share of the object's distance."""
    normals, scale = evidence.planes @ rotation, np.exp(state[:, SIDES] - state[:, DISTANCE, None])[:, None]
    outermost = ((normals[:, :EDGES] * scale) @ evidence.hull.swapaxes(1, 2)).argmax(axis=2)
    touching = np.take_along_axis(evidence.hull, outermost[..., None], axis=1)
    to_corner = np.sign(normals[:, :EDGES]) / 2 - touching
    points = np.concatenate([touching + state[:, LOOSE, None, None] * to_corner, evidence.keypoints], axis=1) * scale
    along = normals * points
    errors = along.sum(axis=2) + (evidence.planes @ _ray(state)[..., None])[..., 0]
    slopes = np.zeros((*errors.shape, PARAMETERS))
    slopes[..., OFFSET], slopes[..., DISTANCE] = evidence.planes[..., :2], -along.sum(axis=2)
    slopes[..., SIDES], slopes[..., TURN] = along, np.cross(points, normals)
    slopes[:, :EDGES, LOOSE] = (normals[:, :EDGES] * to_corner * scale).sum(axis=2)
    passed = evidence.cut & (errors[:, :EDGES] > 0)
    errors[:, :EDGES][passed], slopes[:, :EDGES][passed] = 0, 0
    return errors, slopes


def _road(evidence: Evidence, state: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """The object's lean to each side, and the height of its underside."""
    up, nearness = (evidence.up[:, None] @ rotation)[:, 0], np.exp(-state[:, DISTANCE])
    half = np.exp(state[:, SIDES][:, 2]) / 2
    clearance = (evidence.height - half) * nearness
    errors = np.c_[up[:, :2], (evidence.up * _ray(state)).sum(axis=1) + clearance]
    slopes = np.zeros((len(up), 3, PARAMETERS))
    slopes[:, :2, TURN] = np.cross(np.eye(3)[:2], up[:, None])
    slopes[:, 2, OFFSET], slopes[:, 2, DISTANCE] = evidence.up[:, :2], -clearance
    slopes[:, 2, SIDES.stop - 1] = -half * nearness
    weights = np.c_[evidence.up_weight, evidence.up_weight, evidence.road_weight]
    return errors * weights, slopes * weights[..., None]


def _priors(evidence: Evidence, state: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """The differences from the expected sides, rotation and slack."""
    turned = evidence.rotation.swapaxes(1, 2) @ rotation
    turn = (turned - turned.swapaxes(1, 2))[:, (2, 0, 1), (1, 2, 0)] / 2
    differences = np.c_[state[:, SIDES] - np.log(evidence.sides), turn, state[:, LOOSE] - SLACK]
    slopes = np.zeros((len(turn), PARAMETERS - SIDES.start, PARAMETERS))
    slopes[:, :3, SIDES], slopes[:, 3:6, TURN] = evidence.side_weights, evidence.turn_weights[:, None] * np.eye(3)
    slopes[:, 6, LOOSE] = 1 / SLACK_SPREAD
    return (slopes[..., SIDES.start :] @ differences[..., None])[..., 0], slopes


def _ray(state: Floats) -> Floats:
    return np.c_[state[:, OFFSET], np.ones(len(state))]


def _turned(turns: Floats) -> Floats:
    """The rotations for (N, 3) small turns, by Cayley's transform."""
    skew = np.cross(np.eye(3), turns[:, None] / 2)
    return np.linalg.solve(np.eye(3) - skew, np.eye(3) + skew)
