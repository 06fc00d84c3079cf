"""What a generated vehicle's panels are made of."""

import numpy as np

from render.paintwork import Paint, Triple, sample_paint


def _grey(level: float) -> Triple:
    return level, level, level


def _shade(colour: Triple, share: float) -> Triple:
    return colour[0] * share, colour[1] * share, colour[2] * share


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
        "livery": sample_paint(rng),
        "amber": Paint((0.9, 0.5, 0.05), 0.5),
        "helmet": sample_paint(rng),
        "skin": Paint(_shade((0.62, 0.38, 0.28), rng.uniform(0.25, 1)), 0.6),
        "hair": Paint(_shade((0.3, 0.19, 0.09), rng.uniform(0.2, 1) ** 2), 0.7),
        "jacket": Paint(sample_paint(rng).colour, 0.9),
        "trousers": Paint(_shade(sample_paint(rng).colour, 0.3), 0.9),
        "luggage": Paint(_shade(sample_paint(rng).colour, 0.3), 0.7),
    }
