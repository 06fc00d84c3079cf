"""What is pasted like an object but is none, so that neither pasting nor a box on the ground is a clue."""

import math
import string

import cv2
import numpy as np

from features.detector.ground import darkened, fill
from features.detector.layout import CLUTTER, Placed, cuboid
from features.detector.photos import Photos, eight_bit, synthetic_backdrop
from features.detector.sprites import Sprite
from features.detector.stage import Stage, log_uniform
from features.synthesis.obstacles import obstacle
from features.synthesis.textures import dull_colour, grain, leaves
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import project

SIDE = 96  # of a decoy's picture
FACES = [(1, 3, 2, 0), (5, 7, 6, 4), (1, 5, 4, 0), (3, 7, 6, 2), (1, 3, 7, 5)]  # of CUBE, from a top corner
# The least and the greatest width, length and height of bins and cabinets, walls and hedges, and buildings.
BLOCKS = [
    ((0.4, 0.4, 0.6), (1.4, 1.8, 2)),
    ((0.15, 3, 0.5), (0.7, 25, 2.2)),
    ((5, 6, 2.6), (16, 30, 12)),
]


def decoy(photos: Photos, rng: np.random.Generator) -> Sprite:
    """A cut-out, a sign, a bush, or a piece of a photo."""
    kind = rng.random()
    if kind < 0.5 and photos.cut_outs:
        return photos.cut_outs[rng.integers(len(photos.cut_outs))]
    size = SIDE, round(SIDE * log_uniform(0.4, 1.4, rng))
    mask = np.zeros(size[::-1], np.uint8)
    if kind > 0.82:
        return sprite_of(_sign(mask, rng), mask)
    if kind > 0.7:
        cv2.ellipse(mask, ((size[0] / 2, size[1] * 0.55), (size[0] * 0.8, size[1] * 0.9), 0), 255, -1)
        ragged = cv2.blur(mask, (15, 15)) * (1 + 0.4 * grain(size, rng)[..., 0])
        return sprite_of(eight_bit(leaves(size, rng)), (6 * (ragged - 115)).clip(0, 255).astype(np.uint8))
    for _ in range(rng.integers(1, 4)):
        fill(mask, cv2.convexHull((rng.random((rng.integers(5, 16), 2)) * size).astype(np.float32))[:, 0], 255)
    return sprite_of(cv2.resize(photos.patch((2 * size[0], 2 * size[1]), rng), size), mask)


def standing(sprite: Sprite, stage: Stage, spot: Floats, rng: np.random.Generator) -> Placed:
    """Upright on a spot of the ground, and about as large as a person or a car."""
    longest = log_uniform(0.7, 3.5, rng)
    scale, [foot] = stage.scale_at(spot) * longest / sprite.size.max(), project(stage.projection, spot[None])[0]
    affine = np.c_[scale * np.eye(2), foot - scale * sprite.size * (0.5, 1)]
    width, height = longest * sprite.size / sprite.size.max()
    solid = cuboid(spot, np.array([0.6 * width, 0.6 * width, height]), 0)
    return Placed(sprite, affine, CLUTTER, math.dist(spot, stage.eye), solid)


def block(stage: Stage, spot: Floats, rng: np.random.Generator) -> Floats:
    """The corners of a bin, a wall or a building. Large ones stand back from the camera's path."""
    extent = rng.uniform(*BLOCKS[rng.choice(3, p=(0.35, 0.3, 0.35))])
    return cuboid(spot + (np.sign(spot[0]) * extent[0] / 2, 0, 0), extent, 0)


def drawn_block(solid: Floats, stage: Stage, photos: Photos, rng: np.random.Generator) -> Placed | None:
    corners, depths = project(stage.projection, solid)
    low, high = np.maximum(corners.min(axis=0), 0).astype(int), np.minimum(corners.max(axis=0), stage.size).astype(int)
    if depths.min() < 1 or (high - low < 3).any():
        return None
    kind, size = rng.random(), (high - low).tolist()
    texture = photos.patch((160, 160), rng) if kind < 0.55 else synthetic_backdrop((SIDE, SIDE), rng)
    texture = eight_bit(leaves((SIDE, SIDE), rng)) if kind > 0.85 else texture
    pixels, square = np.zeros((*size[::-1], 4), np.uint8), np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * len(texture)
    for face in map(list, FACES):
        centre = solid[face].mean(axis=0)
        if (centre - solid.mean(axis=0)) @ (stage.eye - centre) > 0:
            warp = cv2.getPerspectiveTransform(square.astype(np.float32), (corners[face] - low).astype(np.float32))
            lit = cv2.cvtColor(cv2.convertScaleAbs(texture, alpha=rng.uniform(0.45, 1.25)), cv2.COLOR_RGB2RGBA)
            cv2.warpPerspective(lit, warp, size, pixels, borderMode=cv2.BORDER_TRANSPARENT)
    # A wall's nearest end may be before a car that it does not hide, so its farthest counts.
    distance = float(np.linalg.norm(solid - stage.eye, axis=1).max())
    return Placed(Sprite([pixels], corners - low), np.c_[np.eye(2), low], CLUTTER, distance, solid)


def obstacle_before(placed: Placed, rng: np.random.Generator) -> Placed:
    """A pole, a fence, a bush or a passer-by."""
    box = Box(*placed.box.tolist())
    scale, left, top = max(box.width, box.height) / SIDE, box.x1 - 0.3 * box.width, box.y1 - 0.5 * box.height
    size = max(round(1.6 * box.width / scale), 8), max(round(1.65 * box.height / scale), 8)
    colours, mask = obstacle(size, box.shifted(-left, -top).scaled(1 / scale, 1 / scale), rng)
    affine = np.array([[scale, 0, left], [0, scale, top]])
    return Placed(sprite_of(eight_bit(colours), eight_bit(mask)), affine, CLUTTER, placed.distance - 0.01)


def _sign(mask: Pixels, rng: np.random.Generator) -> Pixels:
    """Lettering on a plate, or on nothing. It draws the mask too."""
    height, width = mask.shape
    paper, ink = (rng.uniform(0, 255, 3) if rng.random() < 0.5 else 255 * dull_colour(rng, 0, 1) for _ in range(2))
    colours, kind = np.full((height, width, 3), paper.clip(0, 255), np.uint8), rng.random()
    if kind < 0.3:
        for layer, colour, thickness in ((mask, 255, -1), (colours, ink.tolist(), 12)):
            cv2.circle(layer, (width // 2, height // 2), min(width, height) // 2 - 1, colour, thickness, cv2.LINE_AA)
    elif kind < 0.8:
        mask[1:-1, 1:-1] = 255
    lines = int(rng.integers(1, 4))
    for line in range(lines):
        text = "".join(rng.choice(list(string.ascii_letters + string.digits), 3 * lines))
        style = (5, round(height * (line + 0.8) / lines)), int(rng.integers(8)), 1.3 / lines
        for layer, colour in [(colours, ink.tolist()), (mask, 255)][: 1 + (kind >= 0.8)]:
            cv2.putText(layer, text, *style, colour, max(4 // lines, 1), cv2.LINE_AA)
    return colours


def sprite_of(colours: Pixels, mask: Pixels) -> Sprite:
    return Sprite.of(cv2.merge([*cv2.split(darkened(colours, mask)), mask]))
