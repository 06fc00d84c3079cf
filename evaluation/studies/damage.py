"""Ways to make a photo harder, each by an amount."""

import numpy as np
from PIL import Image

from features.describing import Boxed
from viewpoint.geometry.boxes import Box


def shrunk(photo: Boxed, side: float, rng: np.random.Generator) -> Boxed:
    """Until the box's shorter side is at most so many pixels."""
    picture, box = photo
    scale = min(side / min(box.width, box.height), 1)
    small = picture.resize((max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)))
    return small, box.scaled(small.width / picture.width, small.height / picture.height)


def misboxed(photo: Boxed, percent: float, rng: np.random.Generator) -> Boxed:
    return photo[0], moved_box(photo[1], percent, rng)


def moved_box(box: Box, percent: float, rng: np.random.Generator) -> Box:
    """Each edge by up to that much of the box."""
    return Box(*(box + rng.uniform(-percent, percent, 4) / 100 * ([box.width, box.height] * 2)).tolist())


def occluded(photo: Boxed, percent: float, rng: np.random.Generator) -> Boxed:
    """That much of the box hidden, from the left, the right or below, behind a patch of blotches."""
    picture, (x1, y1, x2, y2) = photo[0].convert("RGB"), photo[1]
    across, down = (x2 - x1) * percent / 100, (y2 - y1) * percent / 100
    patch = Box(*[(x1, y1, x1 + across, y2), (x2 - across, y1, x2, y2), (x1, y2 - down, x2, y2)][rng.integers(3)])
    blotches = (rng.uniform(40, 200, 3) + rng.normal(0, 35, (12, 12, 1))).clip(0, 255).astype(np.uint8)
    size = max(round(patch.width), 1), max(round(patch.height), 1)
    picture.paste(Image.fromarray(blotches).resize(size), (round(patch.x1), round(patch.y1)))
    return picture, photo[1]
