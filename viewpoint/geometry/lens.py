"""A real camera, which turns the azimuth that a crop shows into a heading on the road."""

import math
from dataclasses import dataclass

import numpy as np

from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats, viewpoint_to_rotation
from viewpoint.geometry.boxes import Box


@dataclass(frozen=True)
class Lens:
    focal: float  # in pixels
    pitch: float = 0.0  # degrees that the camera looks down. It has no roll
    centre: tuple[float, float] | None = None  # the principal point; by default the picture's middle

    def __post_init__(self) -> None:
        if not 100 <= self.focal < math.inf:
            raise SvpError(
                f"a focal length of {self.focal:g} is not in pixels: multiply millimetres by the picture's width "
                "in pixels, and divide by the sensor's in millimetres"
            )
        if not -90 <= self.pitch <= 90:
            raise SvpError(f"the pitch must lie between -90 and 90 degrees, not {self.pitch:g}")

    def heading(self, azimuth: float, box: Box, image_size: tuple[int, int]) -> float:
        """The azimuth that the object would show if it stood straight ahead: 180 drives directly away.

        An azimuth is measured on the ground from the ray to the object, so this adds that ray's bearing there.
        """
        return (azimuth + self._ray(box, image_size)[0]) % 360

    def levelling(self, box: Box, image_size: tuple[int, int]) -> Floats:
        """The (3, 3) homography to the picture of an upright camera on the same spot that looks at the box's centre."""
        bearing, elevation = self._ray(box, image_size)
        turn = viewpoint_to_rotation(-bearing, elevation) @ viewpoint_to_rotation(0, self.pitch).T
        return intrinsics(self.focal, 0, 0) @ turn @ np.linalg.inv(self._intrinsics(image_size))

    def _ray(self, box: Box, image_size: tuple[int, int]) -> tuple[float, float]:
        """The degrees by which the ray to the box's centre points to the right and down, with the camera levelled."""
        in_camera = np.linalg.solve(self._intrinsics(image_size), [*box.centre, 1])
        right, ahead, up = in_camera @ viewpoint_to_rotation(0, self.pitch)
        return math.degrees(math.atan2(right, ahead)), math.degrees(math.atan2(-up, math.hypot(right, ahead)))

    def _intrinsics(self, image_size: tuple[int, int]) -> Floats:
        return intrinsics(self.focal, *(self.centre or (image_size[0] / 2, image_size[1] / 2)))


def intrinsics(focal: float, x: float, y: float) -> Floats:
    return np.array([[focal, 0, -x], [0, -focal, -y], [0, 0, -1]])
