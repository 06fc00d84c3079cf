"""A camera placed so that an object fills its picture, as both render engines and the drawings need."""

from dataclasses import dataclass, replace

import numpy as np

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.pose import Pose

# Empty pixels round the object: room for anti-aliasing.
MARGIN = 3
GOLDEN_ANGLE = 137.508


@dataclass(frozen=True)
class Framing:
    camera: Camera
    pose: Pose  # of the stretched object
    size: tuple[int, int]  # width, height
    stretch: tuple[float, float, float] = (1, 1, 1)  # the camera sees the object scaled by this along its axes

    @classmethod
    def of(
        cls,
        points: Floats,
        azimuth: float,
        elevation: float,
        distance: float,
        size: tuple[int, int],
        stretch: tuple[float, float, float] = (1, 1, 1),
    ) -> "Framing":
        """Look at the centre of the (N, 3) points' box from `distance` box diagonals.

        The picture is zoomed and shifted, never turned, so the viewpoint stays exact.
        """
        points, rotation = points * stretch, Pose.from_viewpoint(azimuth, elevation).R
        centre, diagonal = centre_and_diagonal(points)
        translation = np.array([0, 0, distance * diagonal]) - rotation @ centre
        seen = rotation @ points.T + translation[:, None]
        low, high = (on_plane := seen[:2] / seen[2]).min(axis=1), on_plane.max(axis=1)
        focal = float(1 / np.max((high - low) / (np.array(size) - 2 * MARGIN)))
        cx, cy = np.array(size) / 2 - focal * (low + high) / 2
        return cls(Camera(focal, focal, cx, cy), Pose(rotation, translation), size, stretch)

    @property
    def projection(self) -> Floats:
        """The (3, 4) matrix from an object point to (x * depth, y * depth, depth)."""
        return self.camera.intrinsics @ np.c_[self.pose.R * self.stretch, self.pose.t]

    @property
    def eye(self) -> Floats:
        """Where the camera stands, in the object's frame."""
        assert self.pose.t is not None
        return -self.pose.t @ self.pose.R / self.stretch

    def from_eye(self, eye: Floats) -> "Framing":
        return replace(self, pose=Pose(self.pose.R, -self.pose.R @ (eye * self.stretch)))


def even_viewpoints(count: int) -> Floats:
    """(N, 2) azimuths and elevations that cover the sphere evenly, on a Fibonacci spiral."""
    steps = np.arange(count)
    return np.c_[steps * GOLDEN_ANGLE % 360, np.degrees(np.arcsin((2 * steps + 1) / count - 1))]


def centre_and_diagonal(points: Floats) -> tuple[Floats, float]:
    """The centre and the diagonal's length of the box round (N, 3) points."""
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, float(np.linalg.norm(high - low))


def project(projection: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The (N, 2) pixels and (N,) depths of (N, 3) points under a (3, 4) projection."""
    scaled = points @ projection[:, :3].T + projection[:, 3]
    return scaled[:, :2] / scaled[:, 2:], scaled[:, 2]
