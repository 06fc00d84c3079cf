"""Exact objects as they lie on a bench or in a bin: any way up, overlapping, and among things of their colours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from features.detector import clutter
from features.detector.layout import CLUTTER, Placed
from features.detector.photos import Photos, eight_bit
from features.detector.scenes import paste_all
from features.detector.sprites import Render, Renders, Sprite
from features.detector.stage import log_uniform
from features.exact.scenes import lump, random_paint
from features.synthesis.optics import photograph
from features.synthesis.textures import noise, shaded, tinted
from predict.exact.templates import PATCH
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import mask_to_box
from viewpoint.geometry.crop import Pixels

SIDE, SOLID_SIDE = 24 * PATCH, 144  # of a scene, and of a solid's picture
THING_SIDES, SIDE_SPREAD = (50, 170), 1.6  # pixels: the usual one in a scene, and the factor by which each may differ
MOST_ROOM, EMPTY_SHARE = 24, 0.05
SHADOW = 0.25  # as a darker one would count as hiding what it falls on


class Heap(NamedTuple):
    picture: Pixels
    boxes: Floats  # (M, 4), of the parts that show
    categories: np.ndarray
    shown: Floats  # the share of each that nothing hides
    covers: Floats  # (M, N): the share of each patch that shows it


class Example(NamedTuple):
    """For the N patches of a scene."""

    patches: Floats
    shares: Floats  # (N, objects + 1): of each that shows each object, and then none
    boxes: Floats  # (N, 4): of the object that it shows most of


@dataclass(frozen=True)
class Heaps:
    """Scene n is the same in every run. They are crowded, as each costs a pass of the backbone."""

    renders: Renders
    photos: Photos
    seed: Sequence[int]

    def __getitem__(self, index: int) -> Heap:
        rng, size = np.random.default_rng((*self.seed, index)), (SIDE, SIDE)
        picture, surroundings = self.photos.backdrop(size, rng), cv2.blur(self.photos.patch(size, rng), (31, 31))
        placed, owners, shown = paste_all(picture, self._things(rng), surroundings, rng)
        rows = [row for row, one in enumerate(placed) if one.category != CLUTTER and shown[row]]
        masks = [cv2.compare(owners, row + 1, cv2.CMP_EQ) for row in rows]
        covers = [cv2.resize(mask, (SIDE // PATCH,) * 2, interpolation=cv2.INTER_AREA) / 255 for mask in masks]
        if rng.random() < 0.7:
            picture = cv2.resize(photograph(picture * np.float32(1 / 255), min(rng.uniform(0.5, 3), 1), rng), size)
        boxes, categories = np.reshape(list(map(mask_to_box, masks)), (-1, 4)), [placed[row].category for row in rows]
        return Heap(
            picture, boxes, np.array(categories, int), shown[rows], np.reshape(covers, (-1, (SIDE // PATCH) ** 2))
        )

    def targets(self, heap: Heap) -> tuple[Floats, Floats]:
        """An example's shares and boxes."""
        shares = heap.covers.T @ np.eye(len(self.renders.by_class))[heap.categories]
        owners = np.pad(heap.covers, ((1, 0), (0, 0))).argmax(axis=0)
        return np.c_[shares, (1 - shares.sum(axis=1)).clip(0)], np.pad(heap.boxes, ((1, 0), (0, 0)))[owners]

    def _things(self, rng: np.random.Generator) -> list[Placed]:
        side, placed = log_uniform(*THING_SIDES, rng), list[Placed]()
        room = min((SIDE / side) ** 2, MOST_ROOM)
        count = math.ceil(room * rng.uniform(0.25, 0.6)) * (rng.random() >= EMPTY_SHARE)
        sprites = [(_relit(render := self.renders.any(rng), rng), render.category) for _ in range(count)]
        sprites += [(self._other(rng), CLUTTER) for _ in range(math.ceil(room * rng.uniform(0.2, 1)))]
        for sprite, category in sprites:
            longer = side * log_uniform(1 / SIDE_SPREAD, SIDE_SPREAD, rng)
            turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), longer / sprite.size.max())[:, :2]
            affine = np.c_[turn, rng.uniform(0.04, 0.96, 2) * SIDE - turn @ sprite.size / 2]
            one = Placed(sprite, affine, category, rng.uniform(1, 9))
            placed += [one, _shadow(one, longer * rng.normal(0, 0.05, 2))]
        return placed

    def _other(self, rng: np.random.Generator) -> Sprite:
        if (kind := rng.random()) < 0.25:
            return clutter.decoy(self.photos, rng)
        if kind < 0.5:
            return _mangled(self.renders.any(rng).sprite, rng)
        like = self.renders.any(rng).sprite.levels[-1].sum(axis=(0, 1))
        return _solid(like[:3] / max(like[3], 1) if kind < 0.75 else random_paint(rng), rng)  # colour alone is no clue


def _relit(render: Render, rng: np.random.Generator) -> Sprite:
    pixels = render.sprite.levels[0]
    light = np.exp(noise(pixels.shape[1::-1], (rng.uniform(1, 3),) * 2, rng) * np.float32(rng.uniform(0.05, 0.25)))
    colours = shaded(pixels[..., :3] * np.float32(1 / 255), light)
    colours = colours * random_paint(rng) if render.is_colourless else colours
    return Sprite.of(np.dstack([np.minimum(eight_bit(colours), pixels[..., 3:]), pixels[..., 3]]))


def _mangled(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """An object in another shape and colour, so that a lifelike surface is no clue."""
    size = SOLID_SIDE, SOLID_SIDE
    pixels = cv2.resize(sprite.levels[0], size, interpolation=cv2.INTER_AREA)
    waves = np.dstack([noise(size, (3, 3), rng)[..., 0] for _ in range(2)])
    places = (np.dstack(np.indices(size)[::-1]) - SOLID_SIDE / 2) * 1.25 + SOLID_SIDE * (0.5 + 0.16 * waves)
    pixels = cv2.remap(pixels, places.astype(np.float32), None, cv2.INTER_LINEAR)
    tones = pixels[..., :3].max(axis=2).astype(np.float32)
    tones *= 0.8 * pixels[..., 3].sum() / 255 / max(tones.sum(), 1)
    return clutter.sprite_of(eight_bit(tinted(tones, random_paint(rng))), cv2.extractChannel(pixels, 3))


def _solid(paint: Floats, rng: np.random.Generator) -> Sprite:
    """Some other thing with a body: a few rounded or bevelled parts, lit from one side."""
    size, lamp = (SOLID_SIDE, SOLID_SIDE), rng.normal((0, 0, 1.2), 0.7)
    heights, colours = np.zeros(size, np.float32), np.zeros((*size, 3), np.float32)
    for number in range(rng.integers(1, 7)):
        centre, reach = (rng.uniform(0.25, 0.75, 2), rng.uniform(0.1, 0.25)) if number else (np.full(2, 0.5), 0.42)
        cover = lump(size, centre * SOLID_SIDE, reach, [], rng)[1]
        depth = cv2.distanceTransform(eight_bit(cover) // 128, cv2.DIST_L2, 5)
        part = np.sqrt(depth * (2 * depth.max() - depth)) if rng.random() < 0.6 else depth.clip(0, rng.uniform(2, 20))
        part = (part + rng.uniform(0, 25) * bool(number)) * (depth > 0)
        colours[part > heights] = paint if rng.random() < 0.8 else random_paint(rng)
        heights = np.maximum(heights, part, dtype=np.float32)
    down, across = np.gradient(cv2.GaussianBlur(heights, (0, 0), 1.2))
    facing = (lamp[2] - lamp[0] * across - lamp[1] * down) / np.sqrt((1 + across**2 + down**2) * (lamp @ lamp))
    lit = shaded(colours, (0.55 + 0.6 * facing.clip(0)).astype(np.float32))
    glint = rng.uniform(0, 0.6) ** 2 * facing.clip(0)[..., None] ** 40
    return clutter.sprite_of(eight_bit(lit + glint), cv2.blur(eight_bit(np.float32(heights > 0)), (2, 2)))


def _shadow(placed: Placed, offset: Floats) -> Placed:
    levels = [cv2.transform(level, np.diag([0, 0, 0, SHADOW])) for level in placed.sprite.levels]
    affine = placed.affine + np.c_[np.zeros((2, 2)), offset]
    return Placed(Sprite(levels, placed.sprite.outline), affine, CLUTTER, placed.distance + 1e-6)
