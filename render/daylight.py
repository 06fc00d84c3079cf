"""The neutral light that both engines use, made from a panorama."""

from dataclasses import dataclass

import cv2
import numpy as np

from render.surface import LUMA
from viewpoint.geometry.angles import Floats

# The CC0 panoramas that Blender ships. The first lights the grid.
PANORAMAS = ("city", "courtyard", "forest", "interior", "night", "studio", "sunrise", "sunset")
# As bright one way as another, for what has no up.
EVEN = "even"
SKY_BRIGHTNESS = 1.5
# There is no floor to catch the object's shadow, so the ground is dimmed instead.
GROUND_BRIGHTNESS = 0.16
# The blur, in degrees, of a reflection at roughness 0, 1/3, 2/3 and 1.
REFLECTION_BLURS = (1.0, 9.0, 28.0, 45.0)


@dataclass(frozen=True)
class Daylight:
    panorama: Floats  # (H, 2H) radiance, equirectangular as Cycles reads it, bottom row first

    @classmethod
    def from_photo(cls, rgb: Floats) -> "Daylight":
        """Grey a panorama and put out its sun, so that no side of an object is lost in shadow."""
        grey = cv2.resize(rgb @ LUMA, (512, 256), interpolation=cv2.INTER_AREA)
        ground, sky = np.split(np.minimum(grey, np.percentile(grey, 95)), 2)
        return cls(np.vstack([ground * GROUND_BRIGHTNESS / ground.mean(), sky * SKY_BRIGHTNESS / sky.mean()]))

    def radiance(self, directions: Floats, blur: float) -> Floats:
        """The light from (..., 3) unit directions, blurred over some degrees."""
        height = min(len(self.panorama), round(900 / blur))
        small = cv2.resize(self.panorama, (2 * height, height), interpolation=cv2.INTER_AREA)
        blurred = cv2.GaussianBlur(np.tile(small, 3), (0, 0), blur * height / 180)
        x, y, z = np.atleast_2d(*np.moveaxis(directions.astype(np.float32), -1, 0))
        columns = (3 - np.arctan2(y, x) / np.pi) * height - 0.5
        rows = (0.5 + np.arcsin(z.clip(-1, 1)) / np.pi) * height - 0.5
        found = cv2.remap(blurred, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return found.reshape(directions.shape[:-1])

    def reflection_map(self, size: int = 256) -> Floats:
        """A (size, size, 4) equal-area map round the zenith, one blur a channel, as surface.frag reads it."""
        x, y = np.meshgrid(*[(np.arange(size) + 0.5) * 2 / size - 1] * 2)
        radius_squared = np.minimum(x * x + y * y, 1)
        spread = 2 * np.sqrt(1 - radius_squared)
        directions = np.dstack([x * spread, y * spread, 1 - 2 * radius_squared])
        return np.dstack([self.radiance(directions, blur) for blur in REFLECTION_BLURS])
