"""How an object stands before a camera, in OpenCV's axes: x right, y down, z ahead."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewpoint.geometry.angles import Floats, turn_about_z, viewpoint_to_rotation, wrapped

# Between OpenCV's axes and PASCAL3D+'s, in which the camera looks down its -z with y up.
FLIP_YZ = np.diag([1.0, -1.0, -1.0])


class Viewpoint(NamedTuple):
    """In degrees, relative to the ray to the object. None marks what is not known."""

    azimuth: float
    elevation: float | None = None
    tilt: float | None = None


@dataclass(frozen=True, eq=False)
class Pose:
    """A point p of the object lies at R @ p + t in the camera's frame."""

    R: Floats
    t: Floats | None = None
    ray: Floats = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))  # to the object's centre

    def __eq__(self, other: object) -> bool:
        parts = ("R", "t", "ray")
        return isinstance(other, Pose) and all(np.array_equal(vars(self)[name], vars(other)[name]) for name in parts)

    @classmethod
    def from_viewpoint(cls, azimuth: float, elevation: float | None = None, tilt: float | None = None) -> "Pose":
        """Of an object that lies straight ahead."""
        return cls(FLIP_YZ @ viewpoint_to_rotation(azimuth, elevation or 0, tilt or 0))

    def seen_by(self, rotation: Floats) -> "Pose":
        """For another camera on the same spot. `rotation` goes from this camera's frame to that one's."""
        return Pose(rotation @ self.R, None if self.t is None else rotation @ self.t, rotation @ self.ray)

    def with_azimuth(self, azimuth: float) -> "Pose":
        """Turned about the object's own vertical."""
        return Pose(self.R @ turn_about_z(self.angles[0] - azimuth), self.t, self.ray)

    @cached_property
    def angles(self) -> tuple[float, float, float]:
        """Azimuth, elevation and tilt. At a pole the first and the last are one turn, and the azimuth takes it all."""
        right, up, back = FLIP_YZ @ look_along(self.ray).T @ self.R
        if (level := math.hypot(back[0], back[1])) < 1e-8:
            azimuth, tilt = math.atan2(right[1], right[0]), 0.0
        else:
            azimuth, tilt = math.atan2(back[0], -back[1]), math.atan2(-right[2], up[2])
        elevation, tilt = (round(math.degrees(angle), 9) + 0.0 for angle in (math.atan2(back[2], level), tilt))
        return wrapped(math.degrees(azimuth)), elevation, tilt


def look_along(ray: Floats) -> Floats:
    """The rotation from the frame of a camera that has panned, and then tilted, to face a ray, to its frame before."""
    x, y, z = ray
    pan, drop = math.atan2(x, z), math.atan2(y, math.hypot(x, z))
    sin_pan, cos_pan, sin_drop, cos_drop = math.sin(pan), math.cos(pan), math.sin(drop), math.cos(drop)
    right, down = (cos_pan, 0, -sin_pan), (-sin_drop * sin_pan, cos_drop, -sin_drop * cos_pan)
    return np.array([right, down, (cos_drop * sin_pan, sin_drop, cos_drop * cos_pan)]).T
