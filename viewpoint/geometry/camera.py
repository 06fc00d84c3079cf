"""The camera, for photos and renders alike. Pixels run right and down from the top left corner of the picture."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.pose import Pose, look_along

SAME_SHAPE = 0.02  # the share by which scaling may have rounded a picture's sides
UNDISTORTING_ROUNDS = 50  # OpenCV's five leave a wide lens's corners pixels off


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
    picture_size: tuple[int, int] | None = None  # that these pixels are of
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)  # in this camera's frame, of the frame that KITTI's labels are in

    def __post_init__(self) -> None:
        if not (0 < self.fx < math.inf and 0 < self.fy < math.inf):
            raise SvpError(f"a focal length must be above 0, not {min(self.fx, self.fy):g}")
        if not -90 <= (self.pitch or 0) <= 90:
            raise SvpError(f"the pitch must lie between -90 and 90 degrees, not {self.pitch:g}")
        if not math.isfinite(self.roll or 0):
            raise SvpError(f"the roll must be a number of degrees, not {self.roll:g}")
        if self.height is not None and not 0 < self.height < math.inf:
            raise SvpError(f"the height is in metres above the road, so it cannot be {self.height:g}")

    def for_picture(self, width: int, height: int) -> "Camera":
        """Raises SvpError if it was calibrated on pictures of another shape. Those of another size are scaled."""
        if self.cx is None or self.cy is None:
            return replace(self, cx=width / 2, cy=height / 2)
        if self.picture_size is None or self.picture_size == (width, height):
            return self
        across, down = width / self.picture_size[0], height / self.picture_size[1]
        if not math.isclose(across, down, rel_tol=SAME_SHAPE):
            raise SvpError(
                "the camera is for pictures of {} x {}, not {} x {}".format(*self.picture_size, width, height)
            )
        fx, fy, cx, cy = self.fx * across, self.fy * down, self.cx * across, self.cy * down
        return replace(self, fx=fx, fy=fy, cx=cx, cy=cy, picture_size=(width, height))

    @property
    def intrinsics(self) -> Floats:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def rays(self, pixels: ArrayLike) -> Floats:
        """Through (N, 2) pixels, as (N, 3) points at a depth of 1."""
        points = (np.asarray(pixels, float) - np.array((self.cx, self.cy), float)) / (self.fx, self.fy)
        if self.distortion:
            import cv2  # slow to import

            lens, rounds = np.array(self.distortion), (cv2.TERM_CRITERIA_MAX_ITER, UNDISTORTING_ROUNDS, 0)
            points = cv2.undistortImagePoints(points[:, None], np.eye(3), lens, None, rounds)[:, 0]
        return np.column_stack([points, np.ones(len(points))])

    def pixels(self, points: Floats) -> Floats:
        """Where (N, 3) points of the camera's frame show."""
        import cv2

        return cv2.projectPoints(points, np.zeros(3), np.zeros(3), self.intrinsics, np.array(self.distortion))[0][:, 0]

    def facing(self, ray: Floats) -> Floats:
        """The rotation to this camera's frame from that of an upright one, on the same spot, that faces a ray."""
        return self.from_level @ look_along(ray @ self.from_level)

    def aimed(self, pose: Pose, ray: Floats) -> Pose:
        """The same view of an object, along another ray."""
        return pose.seen_by(self.facing(ray) @ self.facing(pose.ray).T)

    def bearing(self, ray: Floats) -> float:
        """The degrees by which a ray points to the right, measured on the ground."""
        x, _, z = ray @ self.from_level
        return math.degrees(math.atan2(x, z))

    @property
    def up(self) -> Floats:
        """The road's normal."""
        return -self.from_level[:, 1]

    @cached_property
    def from_level(self) -> Floats:
        """The rotation to this camera's frame from that of a level one, whose x and z lie along the road."""
        return Pose.from_viewpoint(0, self.pitch, self.roll).R @ Pose.from_viewpoint(0).R.T


def Lens(focal: float, pitch: float | None = None) -> Camera:
    """A camera of which only the focal length in pixels, and perhaps the degrees that it looks down, are known."""
    if not 100 <= focal < math.inf:
        raise SvpError(
            f"a focal length of {focal:g} is not in pixels: multiply millimetres by the picture's width "
            "in pixels, and divide by the sensor's in millimetres"
        )
    return Camera(focal, focal, pitch=pitch)
