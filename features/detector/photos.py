"""Photos without the object, as backdrops and textures, and cut-outs of other things."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from features.detector.sprites import LONGEST_SIDE, Sprite
from features.detector.stage import log_uniform
from features.synthesis.backgrounds import LARGEST_PHOTO, background
from features.synthesis.textures import Size
from viewpoint.formats.photo import FORMATS, read_photo
from viewpoint.geometry.crop import Pixels
from viewpoint.running.parallel import core_count, map_in_order

MOST_PHOTOS = 1000  # they are kept in memory


class Photos:
    """A picture with transparency is a cut-out."""

    def __init__(self, paths: Sequence[Path]) -> None:
        pictures = list(map_in_order(_read, paths[:: len(paths) // MOST_PHOTOS + 1], core_count()))
        self._whole = [picture for picture in pictures if picture.shape[2] == 3]
        self.cut_outs = [Sprite.of(picture) for picture in pictures if picture.shape[2] == 4]

    def backdrop(self, size: Size, rng: np.random.Generator) -> Pixels:
        return self.patch(size, rng) if rng.random() < 0.88 else synthetic_backdrop(size, rng)

    def patch(self, size: Size, rng: np.random.Generator) -> Pixels:
        """As sharp as a render, so that sharpness is no clue, and often turned or recoloured, as photos are few."""
        if not self._whole:
            return synthetic_backdrop(size, rng)
        photo = self._whole[rng.integers(len(self._whole))]
        zoom, turn = log_uniform(0.5, 1.7, rng), rng.normal(0, 3) if rng.random() < 0.75 else rng.uniform(0, 360)
        centre = rng.uniform(0.15, 0.85, 2) * photo.shape[1::-1]
        affine = cv2.getRotationMatrix2D(centre.tolist(), turn, zoom) * [[log_uniform(0.75, 1.33, rng)], [1]]
        affine[:, 2] = np.divide(size, 2) - affine[:, :2] @ centre
        patch = cv2.warpAffine(photo, affine, size, borderMode=cv2.BORDER_REFLECT)
        return cv2.transform(patch, np.eye(3)[rng.permutation(3)]) if rng.random() < 0.2 else patch


def synthetic_backdrop(size: Size, rng: np.random.Generator) -> Pixels:
    return eight_bit(background(size, [], rng))


def eight_bit(picture: np.ndarray) -> Pixels:
    return cv2.convertScaleAbs(picture, alpha=255)


def _read(path: Path) -> Pixels:
    picture = read_photo(path).picture.convert("RGB")
    with Image.open(path, formats=[name for name in FORMATS if name in Image.OPEN]) as stored:
        if stored.has_transparency_data and np.asarray(cut_out := stored.convert("RGBA"))[..., 3].min() == 0:
            picture = cut_out.crop(cut_out.getbbox()).convert("RGBa")
    picture.thumbnail(LARGEST_PHOTO if picture.mode == "RGB" else (LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(picture)
