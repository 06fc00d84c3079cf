"""The crop that turns a render or a photo into an encoder's input."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from viewpoint.geometry.boxes import Box

type Pixels = NDArray[np.uint8]

# The grey behind renders and cut-outs, and beyond a picture's edge.
BACKDROP = 128


@dataclass(frozen=True)
class Crop:
    """R-CNN's crop: add context round the box, then warp it to a square, ignoring its aspect."""

    size: int
    padding: int = 3  # pixels of context on each side of the result
    grey: bool = True

    def window(self, box: Box) -> Box:
        """What the crop of a box shows."""
        return box.grown(self.size / (self.size - 2 * self.padding))

    def placement(self, picture_size: tuple[int, ...], box: Box) -> tuple[Box, Box]:
        """The part of the picture that shows, and the whole pixels of the crop that it fills.

        Only the part inside the picture is warped, so a box may hang far over the edge at no cost.
        """
        window = self.window(box)
        across, down = self.size / window.width, self.size / window.height
        inside = window.clipped(*picture_size).shifted(-window.x1, -window.y1).scaled(across, down)
        target = Box(*map(round, inside))
        return target.scaled(1 / across, 1 / down).shifted(window.x1, window.y1).clipped(*picture_size), target

    def __call__(self, picture: Image.Image | Pixels, box: Box) -> Pixels:
        """The (size, size, 3) crop of an RGB or grey picture."""
        if isinstance(picture, np.ndarray):  # Pillow would copy it whole, so it gets only what the filter can reach
            reach = self.window(box).grown(1.2)
            x1, y1, x2, y2 = map(round, Box(*np.add(reach, (-3, -3, 3, 3))).clipped(*picture.shape[1::-1]))
            picture, box = Image.fromarray(picture[y1:y2, x1:x2]), box.shifted(-x1, -y1)
        source, target = self.placement(picture.size, box)
        left, top, right, bottom = map(int, target)
        part = picture.resize((right - left, bottom - top), Image.Resampling.BICUBIC, source, reducing_gap=3)
        result = Image.new("RGB", (self.size, self.size), (BACKDROP,) * 3)
        result.paste(part.convert("L") if self.grey else part, (left, top))
        return np.array(result)
