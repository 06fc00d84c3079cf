"""What a box says of a pose. It is drawn round the part that shows, so the object fills it, but may go on beyond."""

from typing import NamedTuple

import numpy as np

from predict.exact.solver import Constraints, Placement
from viewpoint.geometry.angles import Floats

# How far a side may be from the object's, as a share of the crop: if it was drawn, and if a detector scored it.
DRAWN_ERROR, DETECTED_ERROR = 0.012, 0.04
WEIGHT = 3.0


class BoxSides(NamedTuple):
    """Left, top, right and bottom, in a crop, where they may lean."""

    normals: Floats  # (4, 2), outwards
    offsets: Floats
    cut: np.ndarray  # whether each lies on the picture's border
    error: float

    @classmethod
    def of(cls, corners: Floats, cut: np.ndarray, error: float) -> "BoxSides":
        """From (4, 2) corners that run clockwise from the top left."""
        along = corners - np.roll(corners, 1, axis=0)
        normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        return cls(normals, (normals * corners).sum(axis=1), cut, error)

    def holds(self, pixels: Floats, margin: float = 0) -> np.ndarray:
        """Whether each of (N, 2) pixels lies within a margin round it, and as far from the picture's border."""
        limits = self.offsets + np.where(self.cut, -margin, margin)
        return (self.normals @ pixels.T < limits[:, None]).all(axis=0)

    def gaps(self, placement: Placement, hull: Floats) -> tuple[Floats, Floats]:
        """The object's outermost point towards each side, and by how many pixels that falls short."""
        reaches = self.normals @ placement.project(hull).T
        return hull[reaches.argmax(axis=1)], self.offsets - reaches.max(axis=1)

    def constraints(self, placement: Placement, hull: Floats, slack: float) -> Constraints:
        """`slack` is how many pixels the pose may still be out. A side that is well passed has a hidden part beyond."""
        points, gaps = self.gaps(placement, hull)
        variance = (self.error * placement.side) ** 2 + slack**2
        trust = np.where(gaps > 0, 1 / (1 + gaps**2 / variance / 4), ~self.cut / (1 + gaps**2 / variance) ** 2)
        return Constraints(points, self.normals, gaps, WEIGHT * trust / variance)
