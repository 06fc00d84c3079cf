"""The ground in the camera's perspective: a road with its verges and paint, and the shadows on it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from features.detector.photos import Photos, eight_bit
from features.detector.stage import FARTHEST, Stage, log_uniform
from features.synthesis.textures import dull_colour, grain, leaves, tinted
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

TEXTURE = (128, 128)
SUBPIXEL_BITS = 3


def lay_ground(picture: Pixels, stage: Stage, photos: Photos, road: bool, rng: np.random.Generator) -> None:
    spots = stage.spots(12, rng)
    if not len(spots):
        return
    asphalt = tinted(1 + grain(TEXTURE, rng) * np.float32(rng.uniform(0.01, 0.12)), _road_colour(rng))
    surface = eight_bit(asphalt) if rng.random() < (0.85 if road else 0.3) else photos.patch((256, 256), rng)
    if rng.random() < 0.5:  # stains, cracks and repairs
        surface = cv2.addWeighted(
            surface, 1, photos.patch(surface.shape[:2], rng), share := rng.random() / 4, -110 * share
        )
    reach = FARTHEST if rng.random() < 0.5 else float(np.abs(spots[:, :2]).max()) * rng.uniform(1, 2)
    _texture(picture, stage, _rectangle(0, 0, 2 * reach, 2 * reach), surface, stage.scale_at(spots[0]), rng)
    for spot in spots[: rng.integers(3)]:
        verge = eight_bit(leaves(TEXTURE, rng)) if rng.random() < 0.4 else photos.patch((256, 256), rng)
        width = log_uniform(1.5, 40, rng)
        strip = _rectangle(spot[0] + np.sign(spot[0]) * width / 2, 0, width, 2 * reach)
        _texture(picture, stage, strip, verge, stage.scale_at(spot), rng)
    for spot in spots[::-1][: rng.integers(7) * road]:
        colour = rng.uniform(150, 255) * np.array((1, 1, 1) if rng.random() < 0.8 else (1, 0.8, 0.25))
        for mark in _marks(spot, rng):
            fill(picture, stage.on_ground(mark), colour.tolist())


def cast_shadows(picture: Pixels, stage: Stage, solids: Sequence[Floats], rng: np.random.Generator) -> Pixels:
    """It is darkest right under each box. The sun, if it shines, adds a longer shadow."""
    light, sunlit, under = np.full(picture.shape[:2], 255, np.uint8), rng.uniform(70, 190), rng.uniform(10, 110)
    sun, sunny = rng.normal(0, 0.6, 2), rng.random() < 0.5
    for solid in solids if sunny else ():
        outline = cv2.convexHull((solid[:, :2] + solid[:, 2:] * sun).astype(np.float32))[:, 0]
        fill(light, stage.on_ground(outline), sunlit)
    for solid in solids:
        fill(light, stage.on_ground(solid[[0, 2, 6, 4], :2]), min(under, sunlit))
    softness = int(rng.integers(1, 4 if stage.is_steep else 7))
    return darkened(picture, cv2.blur(light, (2 * softness - 1, softness | 1)))


def darkened(picture: Pixels, light: Pixels) -> Pixels:
    return cv2.multiply(picture, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), scale=1 / 255)


def fill(picture: Pixels, corners: Floats, colour: float | list[float]) -> None:
    if len(corners):
        fixed = np.rint((corners.clip(-4000, 4000) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(picture, fixed, colour, cv2.LINE_AA, SUBPIXEL_BITS)


def _road_colour(rng: np.random.Generator) -> Floats:
    return (dull_colour(rng, 1, 1) ** 0.4 * rng.uniform(0.15, 0.75)).astype(np.float32)


def _texture(
    picture: Pixels, stage: Stage, polygon: Floats, texture: Pixels, scale: float, rng: np.random.Generator
) -> None:
    """`scale` is the picture's pixels a metre, which the texture's are near."""
    fill(mask := np.zeros(picture.shape[:2], np.uint8), stage.on_ground(polygon), 255)
    x, y, width, height = cv2.boundingRect(mask)
    if width:
        metres = log_uniform(0.7, 3, rng) / scale
        to_window = (
            np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]]) @ stage.ground_to_picture @ np.diag([metres, metres, 1])
        )
        tiles = cv2.copyMakeBorder(texture, 0, len(texture), 0, len(texture), cv2.BORDER_REFLECT)
        warped = cv2.warpPerspective(tiles, to_window, (width, height), borderMode=cv2.BORDER_WRAP)
        window = np.s_[y : y + height, x : x + width]
        cv2.copyTo(warped, (mask[window] > 127).view(np.uint8), picture[window])


def _marks(spot: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    x, y, _ = spot
    match rng.choice(["line", "dashes", "dashes", "crossing", "bays", "arrow"]):
        case "line":
            for lane in range(rng.integers(1, 4)):
                yield _rectangle(x + 3.4 * lane, y, rng.uniform(0.08, 0.25), 300)
        case "dashes":
            length = rng.uniform(1, 5)
            yield from (_rectangle(x, y + 2.5 * length * number, 0.14, length) for number in range(-6, 7))
        case "crossing":
            length, step, order = rng.uniform(2.5, 6), rng.uniform(0.8, 1.3), rng.choice([1, -1])
            for number in range(rng.integers(4, 16)):
                yield _rectangle(step * (number - 5), 0, step / 2, length)[:, ::order] + (x, y)
        case "bays":
            yield from (_rectangle(x, y + 2.6 * number, 5, 0.1) for number in range(-5, 6))
        case _:
            yield _rectangle(x, y, 0.2, 3)
            yield np.array([(-0.45, 1.4), (0.45, 1.4), (0, 3.2)]) * rng.choice([1, -1]) + (x, y)


def _rectangle(x: float, y: float, width: float, length: float) -> Floats:
    return np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]) * (width, length) + (x, y)
