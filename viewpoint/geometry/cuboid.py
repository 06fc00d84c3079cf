"""A 3D box that stands level, as KITTI describes it, and how far two of them overlap."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewpoint.geometry.angles import Floats


class Cuboid(NamedTuple):
    """In metres, with x right, y down and z ahead."""

    height: float
    width: float
    length: float
    x: float  # of the middle of its underside
    y: float
    z: float
    rotation_y: float  # radians: 0 points right, and -π/2 ahead

    @classmethod
    def parse(cls, numbers: Sequence[float]) -> "Cuboid | None":
        """None where they are KITTI's marks for unknown."""
        return cls(*numbers) if min(numbers[:3]) > 0 and numbers[5] != -1000 and math.isfinite(sum(numbers)) else None

    @property
    def distance(self) -> float:
        """Of its centre."""
        return math.hypot(self.x, self.y - self.height / 2, self.z)

    @property
    def footprint(self) -> Floats:
        """The (4, 2) x and z of its corners in turn, the front two first."""
        cos, sin = math.cos(self.rotation_y), math.sin(self.rotation_y)
        corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) * (self.length / 2, self.width / 2)
        return corners @ [(cos, -sin), (sin, cos)] + (self.x, self.z)

    def overlaps(self, other: "Cuboid") -> tuple[float, float]:
        """Intersection over union: as seen from above, and in 3D."""
        import cv2  # slow to import

        outlines = [(box.footprint - (self.x, self.z)).astype(np.float32) for box in (self, other)]
        area, areas = cv2.intersectConvexConvex(*outlines)[0], [box.length * box.width for box in (self, other)]
        volume = area * max(min(self.y, other.y) - max(self.y - self.height, other.y - other.height), 0)
        return area / (sum(areas) - area), volume / (areas[0] * self.height + areas[1] * other.height - volume)
