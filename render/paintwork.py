"""Random paints, and which part of a model they replace."""

import colorsys
from dataclasses import dataclass

import numpy as np

from render.surface import OPAQUE, Surface, areas
from viewpoint.geometry.angles import Floats

# Colours are compared as square roots, in this many steps a channel.
LEVELS = 6
Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Paint:
    colour: Triple  # linear
    roughness: float
    metalness: float = 0.0


@dataclass(frozen=True)
class Paintwork:
    material: int
    colour: Floats  # (3,), linear. In a textured material, only what is near this colour is paint


def sample_paint(rng: np.random.Generator) -> Paint:
    """Over half are white, silver, grey or black."""
    if rng.random() < 0.58:
        grey = rng.choice([0.85, 0.75, 0.5, 0.35, 0.15, 0.05, 0.02, 0.01])
        red, green, blue = (grey * rng.uniform(0.94, 1.06, 3)).tolist()
    else:
        hue = rng.choice([0, 0, 0.99, 0.03, 0.11, 0.58, 0.61, 0.63, rng.random(), rng.random()])
        red, green, blue = colorsys.hsv_to_rgb(hue, rng.uniform(0.5, 1) ** 0.5, 0.7 * rng.uniform(0.25, 1) ** 2)
    return Paint((red, green, blue), rng.uniform(0.02, 0.25), rng.uniform(0, 0.6) * (rng.random() < 0.65))


def find_paintwork(surface: Surface) -> Paintwork:
    """The material and colour that cover most of the outside, with black and the underside counting for little."""
    colours, centres = surface.face_colours(), surface.positions.mean(axis=1)
    position = (centres - centres.min(axis=0)) / np.maximum(np.ptp(centres, axis=0), 1e-9)
    outwardness = np.abs(2 * position - 1).max(axis=1) ** 2 * (position[:, 2] > 0.25)
    weights = areas(surface.positions) * outwardness * (colours[:, 3] >= OPAQUE)
    weights *= np.where(colours[:, :3].max(axis=1) < 0.05, 0.2, 1)
    levels = (np.sqrt(colours[:, :3]) * LEVELS).astype(int).clip(0, LEVELS - 1)
    groups = surface.material_ids * LEVELS**3 + levels @ LEVELS ** np.arange(3)
    painted = groups == np.bincount(groups, weights + 1e-12).argmax()
    return Paintwork(int(surface.material_ids[painted][0]), np.median(colours[painted, :3], axis=0))
