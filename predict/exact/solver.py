"""Gauss-Newton on a pose. Objects are centred and of unit radius here, and pixels are the crop's."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera

# What no constraint holds stays as it was: a step of this size, in radians or shares of the depth, costs as one pixel.
DAMPING = 0.2
LONGEST_STEP = 0.3
NEAREST = 1.1  # radii; the camera stays outside the object


class Placement(NamedTuple):
    """The object before a camera that faces the middle of a square crop."""

    R: Floats
    t: Floats
    focal: float
    side: int

    @property
    def radius(self) -> float:
        """The object's, in pixels."""
        return float(self.focal / self.t[2])

    @property
    def intrinsics(self) -> Floats:
        return Camera(self.focal, self.focal, self.side / 2, self.side / 2).intrinsics

    def project(self, points: Floats) -> Floats:
        seen = points @ self.R.T + self.t
        return self.focal * seen[:, :2] / seen[:, 2:] + self.side / 2

    def rays(self, pixels: Floats) -> Floats:
        return np.c_[(pixels - self.side / 2) / self.focal, np.ones(len(pixels))]


class Constraints(NamedTuple):
    """Each point should move so many pixels in its direction."""

    points: Floats  # (N, 3)
    directions: Floats  # (N, 2), unit
    shifts: Floats
    weights: Floats  # inverse variances


class Correspondences(NamedTuple):
    """Each point should show at its pixel."""

    points: Floats  # (N, 3)
    pixels: Floats  # (N, 2)
    weights: Floats

    def constraints(self, placement: Placement) -> Constraints:
        moves, axes = self.pixels - placement.project(self.points), np.tile(np.eye(2), (len(self.points), 1))
        return Constraints(self.points.repeat(2, axis=0), axes, moves.ravel(), self.weights.repeat(2))


def step(placement: Placement, constraints: Sequence[Constraints]) -> Placement:
    points, directions, shifts, weights = map(np.concatenate, zip(*constraints, strict=True))
    arms, depth = points @ placement.R.T, placement.t[2]
    (a, b, c), (x, y, z), units = arms.T, (arms + placement.t).T, np.array([1, 1, depth])
    u, v = directions.T * placement.focal / z
    w = -(u * x + v * y) / z  # (u, v, w) is how far a point's pixel moves in its direction, as the point does
    jacobian = np.array([b * w - c * v, c * u - a * w, a * v - b * u, u, v, w * depth])
    weighted = jacobian * weights
    change = np.linalg.solve(weighted @ jacobian.T + np.eye(6) / DAMPING**2, weighted @ shifts)
    change *= LONGEST_STEP / max(np.abs(change).max(), LONGEST_STEP)
    translation = np.maximum(placement.t + change[3:] * units, (-np.inf, -np.inf, NEAREST))
    return placement._replace(R=cv2.Rodrigues(change[:3])[0] @ placement.R, t=translation)
