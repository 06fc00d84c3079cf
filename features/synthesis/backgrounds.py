"""What lies behind and under an object: a photo, a synthetic street, or a studio."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from features.synthesis.catalogue import View
from features.synthesis.textures import Size, blend, dull_colour, grain, leaves, noise, polygon, shaded, tinted
from viewpoint.errors import SvpError
from viewpoint.formats.photo import read_photo
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import project

LARGEST_PHOTO = (1024, 1024)
STUDIO_SHARE, PHOTO_SHARE = 0.12, 0.58
FOOTPRINT = np.array([(0.08, 0.04, 0), (0.92, 0.04, 0), (0.92, 0.96, 0), (0.08, 0.96, 0)])
SUNNY_SHARE = 0.35
SOLID = 0.55  # what fills less of its box, as a bicycle does, casts a fainter shadow


def background(size: Size, photos: Sequence[Path], rng: np.random.Generator) -> Floats:
    kind = rng.random()
    if kind < STUDIO_SHARE:
        colour = np.full(3, rng.choice([0, 0.5, 1, 1]), np.float32) if rng.random() < 0.5 else dull_colour(rng, 0.05, 1)
        return tinted(1 + noise(size, (1, 1), rng) * np.float32(rng.choice([0, 0.15])), colour)
    return photo_patch(size, photos, rng) if photos and kind < STUDIO_SHARE + PHOTO_SHARE else _street(size, rng)


def photo_patch(size: Size, photos: Sequence[Path], rng: np.random.Generator) -> Floats:
    photo = _load(photos[int(rng.integers(len(photos)))])
    room = np.array(photo.shape[1::-1])
    extent = np.maximum(np.array(size) * np.min(room / size) * rng.uniform(0.15, 0.9), 1).astype(int)
    x, y = rng.integers(room - extent + 1)
    patch = cv2.resize(photo[y : y + extent[1], x : x + extent[0]], size)
    return (cv2.flip(patch, 1) if rng.random() < 0.5 else patch) * np.float32(1 / 255)


def with_road(scene: Floats, view: View, rng: np.random.Generator) -> Floats:
    """Lay a road under the object, in its perspective, with painted lines and a kerb."""
    size = scene.shape[1], scene.shape[0]
    tones = 1 + grain(size, rng) * np.float32(rng.uniform(0.01, 0.12))
    for _ in range(rng.integers(5)):
        start, width = rng.uniform(-2, 3), rng.choice([0.03, 0.07, 0.07, 0.8])
        corners = np.array([(start, -1), (start + width, -1), (start + width, 3), (start, 3)])
        corners = corners[:, :: 1 if rng.random() < 0.7 else -1]
        pixels, depths = project(view.projection, np.c_[corners, np.zeros(4)])
        if depths.min() > 0:
            tones += polygon(size, pixels) * np.float32(rng.uniform(-0.3, 1.2))
    road = tinted(tones, dull_colour(rng, 0.15, 0.7))
    far_edge = _footprint(view)[:, 1].min() - view.box.height * rng.uniform(0, 0.3 + max(view.elevation, 0) / 15)
    left, right = far_edge + rng.normal(0, size[1] / 12, 2)
    return blend(scene, road, polygon(size, np.array([(0, left), (size[0], right), size, (0, size[1])])))


def with_shadow(scene: Floats, view: View, rng: np.random.Generator) -> Floats:
    corners = _footprint(view)
    under = np.vstack(
        [corners, corners - (0, 0.2 * view.box.height), corners + rng.normal(0, 0.03, 2) * view.box.width]
    )
    if rng.random() < SUNNY_SHARE:
        reach = rng.normal(0, 0.5, 2) * view.extents[2] / view.extents[:2]
        cast, depths = project(view.projection, FOOTPRINT + (*reach, 0))
        under = np.vstack([under, cast]) if depths.min() > 0 else under
    outline = cv2.convexHull(under.astype(np.float32))[:, 0]
    shade = polygon((scene.shape[1], scene.shape[0]), outline, max(view.box.height * rng.uniform(0.01, 0.06), 0.5))
    return shaded(scene, 1 - shade * np.float32(rng.uniform(0.55, 0.95) * min(view.solidity / SOLID, 1) ** 2))


def _footprint(view: View) -> Floats:
    return project(view.projection, FOOTPRINT)[0]


def _street(size: Size, rng: np.random.Generator) -> Floats:
    """Walls with rows of windows, and trees."""
    scene = tinted(np.ones(size[::-1], np.float32), dull_colour(rng))
    for _ in range(rng.integers(3, 14)):
        (x, y), (width, height) = rng.integers(size) - np.array(size) // 4, rng.integers(3, np.add(size, 4))
        wall = scene[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        wall[:] = dull_colour(rng)
        if rng.random() < 0.5:
            steps = rng.integers(4, 40, 2)
            rows, columns = (
                np.arange(n) % step < step * rng.random() for n, step in zip(wall.shape, steps, strict=False)
            )
            wall[np.ix_(rows, columns)] = dull_colour(rng, 0.03, 0.6)
    slant = np.array([[1, 0, 0], [rng.normal(0, 0.2), 1, 0]])
    scene = shaded(cv2.warpAffine(scene, slant, size, borderMode=cv2.BORDER_REFLECT), 1 + 0.08 * grain(size, rng))
    if rng.random() < 0.55:
        scene = blend(scene, leaves(size, rng), (4 * (grain(size, rng) + np.float32(rng.uniform(-1, 1)))).clip(0, 1))
    return scene


@lru_cache(256)
def _load(path: Path) -> Pixels:
    try:
        picture = read_photo(path).picture.convert("RGB")
    except SvpError as error:
        raise SvpError(f"{path}: {error}") from error
    picture.thumbnail(LARGEST_PHOTO)
    return np.asarray(picture)
