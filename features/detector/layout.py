"""Where objects stand: alone, in queues and in parking rows, each shown by the render from the nearest direction."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from features.detector.sprites import CUBE, Render, Renders, Sprite
from features.detector.stage import Stage, log_uniform
from features.synthesis.textures import Size
from viewpoint.geometry.angles import Floats, turn_about_z
from viewpoint.geometry.framing import project

MOST_OBJECTS = 64
CLUTTER = -1
ALONE, QUEUE, ABREAST = range(3)
LARGEST = 1.05  # of a 3D box, as a share of the picture's width or height
# A render from farther round than this would have to be sheared too much.
LEAST_COSINE, MOST_SQUEEZED = math.cos(math.radians(20)), 1.5
MIRROR = [4, 5, 6, 7, 0, 1, 2, 3]  # of CUBE's corners, from left to right


@dataclass(frozen=True)
class Placed:
    sprite: Sprite
    affine: Floats  # (2, 3), from the sprite's pixels to the picture's
    category: int  # or CLUTTER
    distance: float
    solid: Floats | None = None  # (8, 3): the box on the ground that casts its shadow

    @property
    def box(self) -> Floats:
        outline = self.sprite.outline @ self.affine[:, :2].T + self.affine[:, 2]
        return np.concatenate([outline.min(axis=0), outline.max(axis=0)])


class Layout:
    def __init__(self, stage: Stage, renders: Renders, rng: np.random.Generator) -> None:
        self._stage, self._renders, self._rng = stage, renders, rng
        self._taken = np.array([[-1.5, -1.5, 1.5, 1.5]] if stage.height < 5 else np.zeros((0, 4)))

    def objects(self) -> list[Placed]:
        placed, rng = list[Placed](), self._rng
        for side in (-1, 1) if self._stage.height < 3 else ():  # parked along the camera's own street
            if rng.random() < 0.4:
                placed += self._row(np.array([side * rng.uniform(2.5, 8), rng.uniform(10, 35), 0]), QUEUE)
        shares = (0.3, 0.2, 0.5) if self._stage.is_steep else (0.5, 0.33, 0.17)
        for spot in self._stage.spots(round(log_uniform(2, 12, rng)), rng):
            if len(placed) < MOST_OBJECTS:
                placed += self._row(spot, int(rng.choice([ALONE, QUEUE, ABREAST], p=shares)))
        return placed[:MOST_OBJECTS]

    def claim(self, solid: Floats) -> bool:
        """Whether the ground under a box was free."""
        if free := self._is_free(footprint := _footprint(solid)):
            self._taken = np.vstack([self._taken, footprint])
        return free

    def _is_free(self, footprint: Floats) -> bool:
        return not ((footprint[:2] < self._taken[:, 2:]) & (footprint[2:] > self._taken[:, :2])).all(axis=1).any()

    def _row(self, spot: Floats, kind: int) -> list[Placed]:
        """Its members keep clear of other rows, and their spacing keeps them clear of each other."""
        row = [
            one for one in self._members(spot, kind) if one.solid is not None and self._is_free(_footprint(one.solid))
        ]
        self._taken = np.vstack([self._taken, *(_footprint(one.solid) for one in row if one.solid is not None)])
        return row

    def _members(self, spot: Floats, kind: int) -> Iterator[Placed]:
        rng, steep = self._rng, self._stage.is_steep
        typical = self._renders.any(rng)
        while steep and kind == ABREAST and rng.random() < 0.7 and typical.extent[1] < 7:  # depots
            typical = self._renders.any(rng)
        count = 1 if kind == ALONE else rng.integers(2, 18 if steep else 8)
        slant = rng.choice([90, 90, rng.uniform(45, 135)]) if kind == ABREAST else 0
        heading = rng.uniform(0, 360) if kind == ALONE and rng.random() < 0.5 else slant + rng.choice([0, 180])
        gap = log_uniform(0.6, 5, rng) if kind == QUEUE else rng.uniform(0.25, 1.1)
        along, alike, turned = rng.choice([-1, 1]), rng.random() < 0.6, rng.choice([0, 0.3])
        fleet, render = steep and rng.random() < 0.4, None
        spot = spot - (0, along * rng.uniform(0, count * (typical.extent[0] if kind == ABREAST else 2)), 0)
        for _ in range(count):
            model = typical if alike or fleet else self._renders.any(rng)
            turn = heading + rng.normal(0, 2) + 180 * (not fleet and rng.random() < turned)
            render = render if fleet and render else self._view(model, spot, turn)
            if render is None:
                return
            room = (
                (render.extent[0] + gap) / math.sin(math.radians(slant)) if kind == ABREAST else render.extent[1] + gap
            )
            centre = spot + (rng.normal(0, 0.15), along * room / 2 * (count > 1), 0)
            spot = spot + (0, along * room, 0)
            if (count == 1 or rng.random() < 0.9) and (placed := self._stand(render, centre, turn)):
                yield placed

    def _view(self, like: Render, spot: Floats, heading: float) -> Render | None:
        eye = (self._stage.eye - spot - (0, 0, like.extent[2] / 2)) @ turn_about_z(heading)
        distance = float(np.linalg.norm(eye))
        eye = eye / distance * (self._rng.choice([-1, 1]) if like.spec.mirror_symmetric else 1, 1, 1)
        render = self._renders.nearest(like.category, eye, distance / math.hypot(*like.extent), self._rng)
        return render if render.eye @ eye > LEAST_COSINE else None

    def _stand(self, render: Render, centre: Floats, heading: float) -> Placed | None:
        """The render is sheared so that its 3D box shows where this one would."""
        solid, stage = cuboid(centre, render.extent, heading), self._stage
        corners, depths = project(stage.projection, solid)
        outside = (corners.max(axis=0) < 0).any() or (corners.min(axis=0) > stage.size).any()
        huge = depths.min() < 0.3 * depths.max() or (np.ptp(corners, axis=0) > LARGEST * np.array(stage.size)).any()
        if outside or huge or stage.scale_at(centre) < 0.8 * stage.least_scale:
            return None
        sources = [render.corners, render.corners[MIRROR]][: 1 + render.spec.mirror_symmetric]
        fits = [np.linalg.lstsq(np.c_[source, np.ones(8)], corners, rcond=None)[:2] for source in sources]
        affine = min(fits, key=lambda fit: fit[1].sum())[0].T
        if np.linalg.cond(affine[:, :2]) > MOST_SQUEEZED:
            return None
        return Placed(render.sprite, affine, render.category, math.dist(centre, stage.eye), solid)


def scattered(sprite: Sprite, category: int, size: Size, side: float, turn: float, rng: np.random.Generator) -> Placed:
    """Anywhere in the picture, with no ground under it. `side` is its longer one, in pixels."""
    scale, middle = side / sprite.size.max(), rng.uniform(0, 1, 2) * size
    middle += (np.divide(size, 2) - middle) * min(side / max(size), 0.9)
    affine = cv2.getRotationMatrix2D((sprite.size / 2).tolist(), turn, scale)
    affine[:, 2] += middle - sprite.size / 2
    return Placed(sprite, affine, category, 1000 / side)


def cuboid(foot: Floats, extent: Floats, heading: float) -> Floats:
    """(8, 3) corners, in CUBE's order, of a box that stands on `foot`."""
    return ((CUBE - (0.5, 0.5, 0)) * extent) @ turn_about_z(heading).T + foot


def _footprint(solid: Floats) -> Floats:
    return np.concatenate([solid[:, :2].min(axis=0), solid[:, :2].max(axis=0)])
