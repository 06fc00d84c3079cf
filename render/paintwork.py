"""Which part of a model is its paint, so that random views can give it another colour."""

from dataclasses import dataclass

import numpy as np

from render.surface import OPAQUE, Surface, areas
from viewpoint.geometry.angles import Floats

# Colours are compared as square roots, in this many steps a channel.
LEVELS = 6


@dataclass(frozen=True)
class Paintwork:
    material: int
    colour: Floats  # (3,), linear. In a textured material, only what is near this colour is paint


def find_paintwork(surface: Surface) -> Paintwork:
    """The material and colour that cover most of the outside, with black and the underside counting for little."""
    colours, centres = surface.face_colours(), surface.positions.mean(axis=1)
    place = (centres - centres.min(axis=0)) / np.maximum(np.ptp(centres, axis=0), 1e-9)
    outwardness = np.abs(2 * place - 1).max(axis=1) ** 2 * (place[:, 2] > 0.25)
    weights = areas(surface.positions) * outwardness * (colours[:, 3] >= OPAQUE)
    weights *= np.where(colours[:, :3].max(axis=1) < 0.05, 0.2, 1)
    levels = (np.sqrt(colours[:, :3]) * LEVELS).astype(int).clip(0, LEVELS - 1)
    groups = surface.material_ids * LEVELS**3 + levels @ LEVELS ** np.arange(3)
    own = groups == np.bincount(groups, weights + 1e-12).argmax()
    return Paintwork(int(surface.material_ids[own][0]), np.median(colours[own, :3], axis=0))
