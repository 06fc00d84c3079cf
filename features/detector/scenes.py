"""Whole pictures with many objects in them, and their boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from torch.utils.data import Dataset

from features.detector import clutter
from features.detector.ground import cast_shadows, darkened, lay_ground
from features.detector.layout import CLUTTER, MOST_OBJECTS, Layout, Placed, scattered
from features.detector.night import at_night
from features.detector.photos import Photos, eight_bit
from features.detector.sprites import Renders
from features.detector.stage import Stage, log_uniform
from features.synthesis.optics import photograph
from features.synthesis.textures import Size, noise
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

SIZE = (448, 320)
# Shares of the scenes: with no object, and with a few large ones and no ground, as in a portrait.
EMPTY_SHARE, PORTRAIT_SHARE = 0.08, 0.12
NIGHT_SHARE = 0.07  # of those on a road
# An object that shows less than this is not labelled.
LEAST_SHOWN = 0.06


class Scene(NamedTuple):
    picture: Pixels
    boxes: Floats  # (MOST_OBJECTS, 4), with the parts that are hidden or outside
    categories: np.ndarray  # (MOST_OBJECTS,)
    shown: Floats  # (MOST_OBJECTS,): the share of its part in the picture that nothing hides; 0 in unused rows


@dataclass(frozen=True)
class Scenes(Dataset):
    """Scene n is the same in every run."""

    renders: Renders
    photos: Photos
    seed: Sequence[int]
    size: Size = SIZE

    def __getitem__(self, index: int) -> Scene:
        rng = np.random.default_rng((*self.seed, index))
        kind, spec, night = rng.random(), self.renders.any(rng).spec, None
        picture = self.photos.backdrop(self.size, rng)
        if kind < EMPTY_SHARE:
            placed = self._scattered(0, rng)
        elif kind < EMPTY_SHARE + PORTRAIT_SHARE or not spec.upright:
            placed = self._scattered(int(rng.integers(1, 3 if spec.upright else 9)), rng)
        else:
            stage = Stage.sample(self.size, self.renders.steepest, rng)
            if rng.random() < 0.8:
                lay_ground(picture, stage, self.photos, spec.on_road, rng)
            placed, night = self._staged(stage, rng), stage if spec.on_road and rng.random() < NIGHT_SHARE else None
            if rng.random() < 0.92:
                picture = cast_shadows(picture, stage, [_caster(one) for one in placed if one.solid is not None], rng)
        large = [one for one in placed if 20 < np.ptp(one.box[1::2]) < self.size[1]]
        placed += [clutter.obstacle_before(one, rng) for one in large[:12] if rng.random() < 0.13]
        return self._composed(picture, placed, night, rng)

    def _staged(self, stage: Stage, rng: np.random.Generator) -> list[Placed]:
        placed = (layout := Layout(stage, self.renders, rng)).objects()
        for spot in stage.spots(int(rng.integers(12)), rng):
            if rng.random() < 0.55:
                one = clutter.standing(clutter.decoy(self.photos, rng), stage, spot, rng)
                placed += [one] if one.solid is not None and layout.claim(one.solid) else []
            elif layout.claim(solid := clutter.block(stage, spot, rng)):
                placed += filter(None, [clutter.drawn_block(solid, stage, self.photos, rng)])
        behind = [self._decoy(80, rng) for _ in range(rng.integers(4))]
        return placed + [Placed(one.sprite, one.affine, CLUTTER, math.inf) for one in behind]

    def _scattered(self, count: int, rng: np.random.Generator) -> list[Placed]:
        placed = [self._decoy(self.size[1], rng) for _ in range(rng.integers(5))]
        for render in (self.renders.any(rng) for _ in range(count)):
            upright = render.spec.upright and render.eye[2] < 0.9
            side = self.size[0] * log_uniform(0.25 if render.spec.upright else 0.06, 0.9, rng)
            turn = rng.normal(0, 5) if upright else rng.uniform(0, 360)
            placed.append(scattered(render.sprite, render.category, self.size, side, turn, rng))
        return placed

    def _decoy(self, longest: float, rng: np.random.Generator) -> Placed:
        side = log_uniform(16, longest, rng)
        return scattered(clutter.decoy(self.photos, rng), CLUTTER, self.size, side, rng.normal(0, 10), rng)

    def _composed(
        self, picture: Pixels, placed: Sequence[Placed], night: Stage | None, rng: np.random.Generator
    ) -> Scene:
        placed, owners, shown = paste_all(picture, placed, self.photos.patch(self.size, rng), rng)
        rows = [row for row, one in enumerate(placed) if one.category != CLUTTER and shown[row] >= LEAST_SHOWN]
        labels = np.zeros((MOST_OBJECTS, 6), np.float32)
        for label, row in zip(labels, rows, strict=False):
            label[:] = *placed[row].box, placed[row].category, shown[row]
        if rng.random() < 0.25:  # the shade of trees and buildings
            pattern = noise(self.size, (log_uniform(2, 16, rng), log_uniform(2, 30, rng)), rng)
            picture = darkened(picture, (pattern * 400 + 255).clip(rng.uniform(80, 190), 255).astype(np.uint8))
        if night:
            picture = eight_bit(at_night(picture, night, placed, owners, rng))
        if rng.random() < (0.3 if night else 0.7):
            picture = photograph(picture * np.float32(1 / 255), 1 if rng.random() < 0.8 else rng.uniform(0.5, 1), rng)
        return Scene(cv2.resize(picture, self.size), labels[:, :4], labels[:, 4].astype(np.int64), labels[:, 5])


def paste_all(
    picture: Pixels, placed: Sequence[Placed], surroundings: Pixels, rng: np.random.Generator
) -> tuple[list[Placed], Pixels, Floats]:
    """Returns them from far to near, each pixel's owner among those from 1, and the share of each that shows."""
    placed, owners = sorted(placed, key=lambda one: -one.distance), np.zeros(picture.shape[:2], np.uint8)
    areas = [_paste(picture, one, surroundings, owners, number, rng) for number, one in enumerate(placed, 1)]
    return placed, owners, np.bincount(owners.ravel(), minlength=len(placed) + 1)[1:] / np.maximum(areas, 1)


def _caster(placed: Placed) -> Floats:
    """Its box, narrowed to the share that it fills, as a bicycle is mostly air."""
    assert placed.solid is not None
    fullness = min(1.45 * placed.sprite.levels[-1][..., 3].mean() / 255, 0.97)
    foot = placed.solid[::2].mean(axis=0)
    return foot + (placed.solid - foot) * fullness


def _paste(
    picture: Pixels, placed: Placed, surroundings: Pixels, owners: Pixels, number: int, rng: np.random.Generator
) -> int:
    """Marks its pixels in `owners` with `number`, and returns how many they are."""
    box, levels = placed.box, placed.sprite.levels
    low = np.maximum(box[:2] - 2, 0).astype(int)
    size = np.minimum(box[2:] + 3, picture.shape[1::-1]).astype(int) - low
    if size.min() < 1:
        return 0
    scale = math.sqrt(abs(np.linalg.det(placed.affine[:, :2]))) + 1e-6
    level = int(np.clip(rng.uniform(0.1, 0.7) - math.log2(scale), 0, len(levels) - 1))
    linear = placed.affine[:, :2] * 2**level
    # OpenCV counts from the centres of pixels, and we from their corners.
    shift = placed.affine[:, 2] - low + linear.sum(axis=1) / 2 - 0.5
    warped = cv2.warpAffine(levels[level], np.c_[linear, shift], size.tolist())
    window, mask = np.s_[low[1] : low[1] + size[1], low[0] : low[0] + size[0]], cv2.extractChannel(warped, 3)
    # Real paint mirrors its surroundings in detail.
    gain, gloss = log_uniform(0.6, 1.45, rng), rng.uniform(0.04, 0.24) * (rng.random() < 0.6)
    mirrored = darkened(surroundings[window], mask)
    colours = cv2.addWeighted(cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB), gain, mirrored, gloss, -70 * gloss)
    picture[window] = cv2.add(darkened(picture[window], ~mask), colours)
    owners[window][solid := mask > 64] = number
    return int(np.count_nonzero(solid))
