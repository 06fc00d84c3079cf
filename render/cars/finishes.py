"""What a generated vehicle's panels are made of."""

import numpy as np

from render.paintwork import Paint, Triple, sample_paint


def _grey(level: float) -> Triple:
    return level, level, level


def sample_finishes(rng: np.random.Generator) -> dict[str, Paint]:
    return {
        "paint": sample_paint(rng),
        "glass": Paint((0.012, 0.016, 0.018), 0.02),
        "plastic": Paint(_grey(0.03), 0.5),
        "rubber": Paint(_grey(0.022), 0.75),
        "void": Paint(_grey(0.006), 1.0, 1.0),
        "chrome": Paint(_grey(0.9), 0.15, 0.6),
        "alloy": Paint(_grey(rng.uniform(0.45, 0.85)), 0.35, 0.4),
        "reflector": Paint(_grey(rng.uniform(0.3, 0.7)), 0.1, 0.6),
        "white lens": Paint(_grey(0.95), 0.1),
        "red lens": Paint((0.42, 0.008, 0.008), 0.08),
        "plate": Paint(_grey(0.85), 0.5),
        "cargo": Paint(_grey(rng.uniform(0.4, 0.85)), 0.4),
    }
