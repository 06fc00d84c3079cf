"""A real camera, which turns the azimuth that a crop shows into a heading on the road."""

import math
from dataclasses import dataclass

from viewpoint.boxes import Box
from viewpoint.errors import SvpError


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
        x, y = self.centre or (image_size[0] / 2, image_size[1] / 2)
        right, down, pitch = (box.x1 + box.x2) / 2 - x, (box.y1 + box.y2) / 2 - y, math.radians(self.pitch)
        ahead = self.focal * math.cos(pitch) - down * math.sin(pitch)
        return (azimuth + math.degrees(math.atan2(right, ahead))) % 360
