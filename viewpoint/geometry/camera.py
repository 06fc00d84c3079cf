"""The camera, for photos and renders alike. Pixels run right and down from the top left corner of the picture."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.pose import Pose, look_along


@dataclass(frozen=True)
class Camera:
    fx: float  # pixels
    fy: float
    cx: float | None = None  # None is the picture's middle
    cy: float | None = None
    distortion: tuple[float, ...] = ()  # OpenCV's coefficients
    pitch: float | None = None  # degrees that it looks down. If this or the roll is unknown, it is taken to be level
    roll: float | None = None  # degrees that the scene leans anticlockwise
    height: float | None = None  # metres above the ground

    def __post_init__(self) -> None:
        if not (0 < self.fx < math.inf and 0 < self.fy < math.inf):
            raise SvpError(f"a focal length must be above 0, not {min(self.fx, self.fy):g}")
        if not -90 <= (self.pitch or 0) <= 90:
            raise SvpError(f"the pitch must lie between -90 and 90 degrees, not {self.pitch:g}")

    def for_picture(self, width: int, height: int) -> "Camera":
        return replace(self, cx=width / 2, cy=height / 2) if self.cx is None or self.cy is None else self

    @property
    def intrinsics(self) -> Floats:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def rays(self, pixels: ArrayLike) -> Floats:
        """Through (N, 2) pixels, as (N, 3) points at a depth of 1."""
        points = (np.array(pixels, float) - self.intrinsics[:2, 2]) / (self.fx, self.fy)
        if self.distortion:
            import cv2  # slow to import

            points = cv2.undistortPoints(points[:, None], np.eye(3), np.array(self.distortion))[:, 0]
        return np.c_[points, np.ones(len(points))]

    def pixels(self, points: Floats) -> Floats:
        """Where (N, 3) points of the camera's frame show."""
        import cv2

        return cv2.projectPoints(points, np.zeros(3), np.zeros(3), self.intrinsics, np.array(self.distortion))[0][:, 0]

    def facing(self, ray: Floats) -> Floats:
        """The rotation to this camera's frame from that of an upright one, on the same spot, that faces a ray."""
        return self._from_level @ look_along(ray @ self._from_level)

    def bearing(self, ray: Floats) -> float:
        """The degrees by which a ray points to the right, measured on the ground."""
        x, _, z = ray @ self._from_level
        return math.degrees(math.atan2(x, z))

    @property
    def _from_level(self) -> Floats:
        return Pose.from_viewpoint(0, self.pitch, self.roll).R @ Pose.from_viewpoint(0).R.T


def Lens(focal: float, pitch: float = 0.0) -> Camera:
    """A camera of which only the focal length in pixels, and the degrees that it looks down, are known."""
    if not 100 <= focal < math.inf:
        raise SvpError(
            f"a focal length of {focal:g} is not in pixels: multiply millimetres by the picture's width "
            "in pixels, and divide by the sensor's in millimetres"
        )
    return Camera(focal, focal, pitch=pitch)
