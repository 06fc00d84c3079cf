"""What the pipeline starts from: a picture, and where the objects are in it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Pixels


@dataclass(frozen=True)
class Detection:
    box: Box | None = None  # None is the whole picture
    category: str = ""
    score: float | None = None
    track: int | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    """A photo, or a frame of video. Sizes and boxes are in the pixels of the upright picture at its full size."""

    pixels: Image.Image | Pixels  # upright, RGB or grey, and perhaps smaller than `size`. They may be the caller's
    size: tuple[int, int]
    extent: Box  # the whole picture, or what a cut-out leaves of it
    camera: Camera | None = None
    time: float | None = None  # seconds into its clip

    @cached_property
    def picture(self) -> Image.Image:
        return self.pixels if isinstance(self.pixels, Image.Image) else Image.fromarray(self.pixels)

    @cached_property
    def array(self) -> Pixels:
        return np.asarray(self.pixels)

    @property
    def scale(self) -> tuple[float, float]:
        """Of `pixels` to the full size, across and down."""
        width, height = self.pixels.size if isinstance(self.pixels, Image.Image) else self.pixels.shape[1::-1]
        return width / self.size[0], height / self.size[1]

    def reduced(self, factor: float) -> "Frame":
        """With pixels of its own, up to so many times fewer across."""
        return replace(self, pixels=self.picture.reduce(max(int(factor), 1)))

    def checked_box(self, box: Box | None) -> Box:
        (box := box or self.extent).check_fits(*self.size)
        return box
