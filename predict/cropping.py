"""From a box in a photo to an encoder's input, and from places in that crop back to the photo."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from predict.photo import BoxLike, ImageLike, Photo
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import BACKDROP, Crop, Pixels
from viewpoint.geometry.framing import project
from viewpoint.geometry.lens import Lens

# A JPEG is decoded smaller while each box keeps this many pixels for each one of its crop.
OVERSAMPLING = 1.5
LARGEST_LEVELLED = 1024  # pixels
# A vehicle's outline within its box is taken to be this, between an ellipse and the box.
_CIRCLE = np.stack([wave(np.linspace(0, 2 * np.pi, 33)) for wave in (np.cos, np.sin)], 1)
OUTLINE = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** 0.8


class Cut(NamedTuple):
    """How a crop was taken."""

    box: Box
    image_size: tuple[int, int]
    lens: Lens | None
    framed: Box  # the box in the picture that was cropped
    to_photo: Floats | None = None  # (3, 3), if that picture was levelled

    def in_photo(self, x: float, y: float) -> tuple[float, float]:
        return (x, y) if self.to_photo is None else tuple(_mapped(self.to_photo, np.array([[x, y]]))[0].tolist())

    @property
    def roll(self) -> float:
        """How far the crop's upright leans anticlockwise in the photo, in degrees."""
        (x, y), (above_x, above_y) = (self.in_photo(self.framed.centre[0], self.framed.centre[1] - up) for up in (0, 1))
        return math.degrees(math.atan2(x - above_x, y - above_y))


def load_for(image: ImageLike, boxes: Sequence[BoxLike | None], crop: Crop) -> Photo:
    """No larger than the crops of those boxes need."""

    def shrink(width: int, height: int) -> float:
        known = (Box(0, 0, width, height) if box is None or len(box) != 4 else Box(*box) for box in boxes)
        return min(min(box.width, box.height, width, height) for box in known) / (OVERSAMPLING * crop.size)

    return Photo.load(image, shrink)


def cut_out(photo: Photo, box: Box, crop: Crop, lens: Lens | None) -> tuple[Pixels, Cut]:
    """Towards the corners of a camera that looks down, objects lean and shear, so there the box is levelled first."""
    across, down = photo.picture.width / photo.size[0], photo.picture.height / photo.size[1]
    if lens is None or not lens.pitch:
        return crop(photo.picture, box.scaled(across, down)), Cut(box, photo.size, lens, box)
    to_level = lens.levelling(box, photo.size)
    outline = _mapped(to_level, box.centre + OUTLINE * (box.width / 2, box.height / 2))
    framed = Box(*outline.min(axis=0).tolist(), *outline.max(axis=0).tolist())
    window = framed.grown(1.2)
    scale = min(
        max(2 * across, 8 / min(window.width, window.height)), LARGEST_LEVELLED / max(window.width, window.height)
    )
    to_photo = np.linalg.inv(to_level) @ [[1 / scale, 0, window.x1], [0, 1 / scale, window.y1], [0, 0, 1]]
    size, source = (
        (math.ceil(window.width * scale), math.ceil(window.height * scale)),
        to_photo * [[across], [down], [1]],
    )
    levelled = photo.picture.transform(
        size,
        Image.Transform.PERSPECTIVE,
        (source / source[2, 2]).ravel()[:8].tolist(),
        Image.Resampling.BICUBIC,
        fillcolor=f"rgb({BACKDROP}, {BACKDROP}, {BACKDROP})",
    )
    framed = framed.shifted(-window.x1, -window.y1).scaled(scale, scale)
    return crop(levelled, framed), Cut(box, photo.size, lens, framed, to_photo)


def _mapped(homography: Floats, points: Floats) -> Floats:
    return project(homography[:, [0, 1, 2, 2]], np.c_[points, np.zeros(len(points))])[0]
