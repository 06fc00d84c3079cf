"""What a generated vehicle's panels are made of."""

import colorsys
from typing import NamedTuple

import numpy as np


class Finish(NamedTuple):
    colour: tuple[float, float, float]  # linear
    roughness: float
    metalness: float = 0.0


def _grey(level: float) -> tuple[float, float, float]:
    return level, level, level


def sample_finishes(rng: np.random.Generator) -> dict[str, Finish]:
    # As on the road, about half are white, silver, grey or black.
    neutral = _grey(rng.choice([0.8, 0.7, 0.5, 0.3, 0.12, 0.04]))
    coloured = colorsys.hsv_to_rgb(
        rng.choice([0, 0, 0.02, 0.1, 0.45, 0.58, 0.6, 0.63]), rng.uniform(0.7, 0.95), rng.uniform(0.15, 0.55)
    )
    return {
        "paint": Finish(neutral if rng.random() < 0.55 else coloured, rng.uniform(0.03, 0.16), rng.uniform(0.1, 0.5)),
        "glass": Finish((0.012, 0.016, 0.018), 0.02),
        "plastic": Finish(_grey(0.03), 0.5),
        "rubber": Finish(_grey(0.022), 0.75),
        "void": Finish(_grey(0.006), 1.0, 1.0),
        "chrome": Finish(_grey(0.9), 0.15, 0.6),
        "alloy": Finish(_grey(rng.uniform(0.45, 0.85)), 0.35, 0.4),
        "reflector": Finish(_grey(rng.uniform(0.3, 0.7)), 0.1, 0.6),
        "white lens": Finish(_grey(0.95), 0.1),
        "red lens": Finish((0.42, 0.008, 0.008), 0.08),
        "plate": Finish(_grey(0.85), 0.5),
        "cargo": Finish(_grey(rng.uniform(0.4, 0.85)), 0.4),
    }
