"""Exact objects as they lie on a bench or in a bin: any way up, overlapping, and among things of their colours."""

from dataclasses import replace

import cv2
import numpy as np

from features.detector import clutter
from features.detector.layout import CLUTTER, Placed, scattered
from features.detector.photos import Photos, eight_bit
from features.detector.sprites import Render, Renders, Sprite
from features.detector.stage import log_uniform
from features.exact.scenes import lump, random_paint
from features.synthesis.textures import Size, noise, shaded
from viewpoint.geometry.angles import Floats

MOST_OBJECTS, MOST_OTHERS = 10, 16
SIDES, SIDE_SPREAD = (40, 220), 1.6  # pixels: the usual one in a scene, and the factor by which each may differ
SHADOW = 0.25  # as a darker one would count as hiding what it falls on


def heap(renders: Renders, photos: Photos, size: Size, count: int, rng: np.random.Generator) -> list[Placed]:
    side, placed = log_uniform(*SIDES, rng), list[Placed]()
    room = min(size[0] * size[1] / side**2 / 24, 1) ** 0.5
    objects = [renders.any(rng) for _ in range(min(count, 1 + round(room * MOST_OBJECTS)))]
    sprites = [(_relit(render, rng), render.category) for render in objects]
    sprites += [(_other(renders, photos, rng), CLUTTER) for _ in range(1 + round(rng.uniform(0, room * MOST_OTHERS)))]
    for sprite, category in sprites:
        longer = side * log_uniform(1 / SIDE_SPREAD, SIDE_SPREAD, rng)
        one = replace(scattered(sprite, category, size, longer, rng.uniform(0, 360), rng), distance=rng.uniform(1, 9))
        placed += [one, _shadow(one, longer * rng.normal(0, 0.05, 2))]
    return placed


def _relit(render: Render, rng: np.random.Generator) -> Sprite:
    pixels = render.sprite.levels[0]
    light = np.exp(noise(pixels.shape[1::-1], (rng.uniform(1, 3),) * 2, rng) * np.float32(rng.uniform(0.05, 0.25)))
    colours = shaded(pixels[..., :3] * np.float32(1 / 255), light)
    colours = colours * random_paint(rng) if render.is_colourless else colours
    return Sprite.of(np.dstack([np.minimum(eight_bit(colours), pixels[..., 3:]), pixels[..., 3]]))


def _other(renders: Renders, photos: Photos, rng: np.random.Generator) -> Sprite:
    if (kind := rng.random()) < 0.35:
        return clutter.decoy(photos, rng)
    size = clutter.SIDE, clutter.SIDE
    colours, cover = lump(size, np.divide(size, 2), 0.48, [], rng)
    if kind < 0.7:  # so that an object's colour alone is no clue
        like = renders.any(rng).sprite.levels[-1].sum(axis=(0, 1))
        colours = colours / colours[cover > 0.5].mean(axis=0) * like[:3] / max(like[3], 1)
    return clutter.sprite_of(eight_bit(colours), eight_bit(cover))


def _shadow(placed: Placed, offset: Floats) -> Placed:
    levels = [cv2.transform(level, np.diag([0, 0, 0, SHADOW])) for level in placed.sprite.levels]
    affine = placed.affine + np.c_[np.zeros((2, 2)), offset]
    return Placed(Sprite(levels, placed.sprite.outline), affine, CLUTTER, placed.distance + 1e-6)
