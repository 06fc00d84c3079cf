"""The pinhole camera that both render engines and the overlay share.

Pixel coordinates run right and down from (0, 0), the top left corner of the top left pixel.
"""

from dataclasses import dataclass

import numpy as np

from viewpoint.angles import Floats, viewpoint_to_rotation

# Empty pixels round the object: room for anti-aliasing.
MARGIN = 3


@dataclass(frozen=True)
class Camera:
    rotation: Floats  # (3, 3), object to camera
    position: Floats  # (3,), in the object's frame
    focal: float  # pixels
    principal_point: Floats  # (2,), pixels
    size: tuple[int, int]  # width, height
    stretch: tuple[float, float, float] = (1, 1, 1)  # the camera sees the object scaled by this along its axes

    @classmethod
    def framing(
        cls,
        points: Floats,
        azimuth: float,
        elevation: float,
        distance: float,
        size: tuple[int, int],
        stretch: tuple[float, float, float] = (1, 1, 1),
    ) -> "Camera":
        """Look at the centre of the (N, 3) points' box from `distance` box diagonals, and fill the picture.

        The picture is zoomed and shifted, never turned, so the viewpoint stays exact.
        """
        points = points * stretch
        centre, diagonal = centre_and_diagonal(points)
        rotation = viewpoint_to_rotation(azimuth, elevation)
        position = centre + rotation[2] * distance * diagonal
        right, up, back = rotation @ (points - position).T
        on_plane = np.stack([right, -up]) / -back
        low, high = on_plane.min(axis=1), on_plane.max(axis=1)
        focal = float(1 / np.max((high - low) / (np.array(size) - 2 * MARGIN)))
        return cls(rotation, position / stretch, focal, np.array(size) / 2 - focal * (low + high) / 2, size, stretch)

    @property
    def projection(self) -> Floats:
        """The (3, 4) matrix from an object point to (x * depth, y * depth, depth)."""
        linear = self.rotation * self.stretch
        return intrinsics(self.focal, *self.principal_point) @ np.column_stack([linear, -linear @ self.position])


def intrinsics(focal: float, x: float, y: float) -> Floats:
    """From the frame of a camera with its principal point at (x, y) to (x * depth, y * depth, depth)."""
    return np.array([[focal, 0, -x], [0, -focal, -y], [0, 0, -1]])


def centre_and_diagonal(points: Floats) -> tuple[Floats, float]:
    """The centre and the diagonal's length of the box round (N, 3) points."""
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, float(np.linalg.norm(high - low))


def project(projection: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The (N, 2) pixels and (N,) depths of (N, 3) points under a (3, 4) projection."""
    scaled = points @ projection[:, :3].T + projection[:, 3]
    return scaled[:, :2] / scaled[:, 2:], scaled[:, 2]
