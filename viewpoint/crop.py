"""The crop that turns a render or a photo into an encoder's input."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from viewpoint.boxes import Box

Pixels = NDArray[np.uint8]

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

    def __call__(self, picture: Image.Image, box: Box) -> Pixels:
        """The (size, size, 3) crop of an RGB or grey picture."""
        window = self.window(box)
        origin = np.array(window[:2] * 2)
        scale = self.size / np.array([window.width, window.height] * 2)
        # Only the part inside the picture is warped, so a box may hang far over the edge at no cost.
        target = np.rint((window.clipped(*picture.size) - origin) * scale).astype(int)
        source = Box(*(target / scale + origin)).clipped(*picture.size)
        left, top, right, bottom = target.tolist()
        part = picture.resize((right - left, bottom - top), Image.Resampling.BICUBIC, source, reducing_gap=3)
        result = Image.new("RGB", (self.size, self.size), (BACKDROP,) * 3)
        result.paste(part.convert("L") if self.grey else part, (left, top))
        return np.array(result)
