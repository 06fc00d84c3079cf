"""Renders, decoded once and cut to their boxes, so that a scene can hold dozens."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from features.exact.scenes import is_colourless
from features.synthesis.catalogue import Catalogue
from render.shard import Shard
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import project
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.running.parallel import core_count, map_in_order

CUBE = np.array(list(product((0, 1), repeat=3)), float)
# If the renders would take more, a random part of them is used.
MOST_BYTES, SHARE_OF_MEMORY, SIZED_VIEWS = 4e9, 0.2, 32
LONGEST_SIDE = 256
# Scenes are laid out in metres. An object that is not a vehicle in metres is given this diagonal.
USUAL_DIAGONAL, VEHICLE_DIAGONALS = 4.5, (1.2, 25)
# A view is chosen among so many, which keeps it quick and varied.
CANDIDATES = 500
# A class is drawn as often as its number of views to this power, so that the rare ones are learnt too.
BALANCE = 0.75


@dataclass(frozen=True)
class Sprite:
    levels: list[Pixels]  # (H, W, 4) over black, with the mask last; each is half the size of the one before
    outline: Floats  # (N, 2): its convex hull, in the first level's pixels

    @classmethod
    def of(cls, pixels: Pixels) -> "Sprite":
        levels = [pixels]
        while min(levels[-1].shape[:2]) >= 8:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        mask = cv2.extractChannel(pixels, 3)
        edges, _ = cv2.findContours(cv2.compare(mask, 64, cv2.CMP_GE), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return cls(levels, cv2.convexHull(np.concatenate(edges))[:, 0] + 0.5 if edges else np.zeros((1, 2)))

    @property
    def size(self) -> Floats:
        return np.array(self.levels[0].shape[1::-1], float)


@dataclass(frozen=True)
class Render:
    sprite: Sprite
    category: int
    spec: ObjectSpec
    extent: Floats  # its width, length and height in the scene
    corners: Floats  # (8, 2): where CUBE's corners of its 3D box show in the sprite
    eye: Floats  # the unit vector to its camera, in the object's frame
    distance: float  # of that camera, in diagonals of its box
    is_colourless: bool  # an exact object that may have any one colour


class Renders:
    """The views of each class, by the direction that they are seen from."""

    def __init__(self, classes: Sequence[Sequence[Shard]], most_bytes: float = MOST_BYTES) -> None:
        counts = np.array([sum(shard.header.view_count for shard in shards) for shards in classes])
        self.shares = counts**BALANCE / np.sum(counts**BALANCE)
        room = min(most_bytes, SHARE_OF_MEMORY * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        self.by_class = [_decoded(shards, number, room * self.shares[number]) for number, shards in enumerate(classes)]
        self._eyes = [np.array([render.eye for render in renders]) for renders in self.by_class]
        self._nearness = [np.array([1 / render.distance for render in renders]) for renders in self.by_class]
        self.steepest = max(math.degrees(math.asin(min(float(eyes[:, 2].max()), 1))) for eyes in self._eyes)

    def any(self, rng: np.random.Generator) -> Render:
        renders = self.by_class[rng.choice(len(self.shares), p=self.shares)]
        return renders[rng.integers(len(renders))]

    def nearest(self, category: int, eye: Floats, distance: float, rng: np.random.Generator) -> Render:
        rows = rng.integers(len(self._eyes[category]), size=CANDIDATES)
        perspective = 0.02 * (self._nearness[category][rows] - 1 / max(distance, 0.75)) ** 2
        return self.by_class[category][rows[np.argmax(self._eyes[category][rows] @ eye - perspective)]]


def _decoded(shards: Sequence[Shard], category: int, room: float) -> list[Render]:
    catalogue = Catalogue(shards)
    meshes = {shard.header.cad: shard.mesh() for shard in shards}
    extents = {cad: np.ptp(mesh.vertices, axis=0) for cad, mesh in meshes.items()}
    colourless = {cad for cad, mesh in meshes.items() if mesh.colours is not None and is_colourless(mesh.colours / 255)}

    def decode(index: int) -> Render:
        view = catalogue.view(index)
        x1, y1 = (max(int(edge) - 2, 0) for edge in view.box[:2])
        pixels = view.pixels[y1 : int(view.box.y2) + 2, x1 : int(view.box.x2) + 2]
        scale = min(LONGEST_SIDE / max(pixels.shape[:2]), 1)
        sprite = Sprite.of(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        corners = (project(view.projection, CUBE)[0] - (x1, y1)) * scale
        extent = extents[view.cad]
        eye = (np.linalg.solve(view.projection[:, :3], -view.projection[:, 3]) - 0.5) * extent
        diagonal, distance = float(np.linalg.norm(extent)), float(np.linalg.norm(eye))
        if not (view.spec.on_road and VEHICLE_DIAGONALS[0] < diagonal < VEHICLE_DIAGONALS[1]):
            extent = extent * USUAL_DIAGONAL / diagonal
        seen_from = eye / distance, distance / diagonal
        return Render(sprite, category, view.spec, extent, corners, *seen_from, view.cad in colourless)

    order = np.random.default_rng(category).permutation(len(catalogue)).tolist()
    each = np.mean([sum(level.nbytes for level in decode(index).sprite.levels) for index in order[:SIZED_VIEWS]])
    return list(map_in_order(decode, sorted(order[: math.ceil(room / each)]), core_count()))
