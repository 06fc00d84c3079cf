"""A street at night, where a vehicle's lamps are often most of what shows of it."""

from collections.abc import Sequence

import cv2
import numpy as np

from features.detector.layout import CLUTTER, Placed
from features.detector.stage import Stage, log_uniform
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import project

# Metres: a lamp's height and radius, and the width under which a vehicle has one at each end.
LAMP_HEIGHT, LAMP_RADIUS, NARROW = 0.75, 0.13, 1.2
LIT_SHARE = 0.75
WHITE, RED, SODIUM = (3, 2.8, 2.4), (1.3, 0.2, 0.1), (1, 0.8, 0.5)


def at_night(
    picture: Pixels, stage: Stage, placed: Sequence[Placed], owners: Pixels, rng: np.random.Generator
) -> Floats:
    """From 0 to 1, and more at the lamps. `owners` has the number, from 1, of what shows at each pixel."""
    lamps = np.zeros(picture.shape, np.float32)
    for number, one in enumerate(placed, 1):
        if one.category != CLUTTER and one.solid is not None and rng.random() < LIT_SHARE:
            for point, colour in _lamps_facing(one.solid, stage.eye):
                x, y = project(stage.projection, point[None])[0][0].astype(int).tolist()
                if 0 <= x < stage.size[0] and 0 <= y < stage.size[1] and owners[y, x] == number:
                    cv2.circle(lamps, (x, y), round(LAMP_RADIUS * stage.scale_at(point)), colour, -1)
    for spot in (rng.random((rng.integers(8), 2)) * stage.size).astype(int).tolist():  # street lights and windows
        cv2.circle(lamps, spot, int(rng.integers(5)), (WHITE, RED, SODIUM)[rng.integers(3)], -1)
    glow = cv2.blur(lamps, (3, 3)) + cv2.stackBlur(lamps, (2 * int(rng.integers(4, 16)) + 1,) * 2) * rng.uniform(0.5, 2)
    light = np.diag(SODIUM if rng.random() < 0.5 else (0.9, 1, 1.05)) * log_uniform(0.25, 0.75, rng) / 255
    return cv2.transform(picture.astype(np.float32), light) + glow


def _lamps_facing(solid: Floats, eye: Floats) -> list[tuple[Floats, tuple[float, ...]]]:
    across, backwards = solid[4] - solid[0], solid[2] - solid[0]
    from_behind = backwards @ (eye - solid.mean(axis=0)) > 0
    end = solid[0] + backwards * (0.96 if from_behind else 0.06) + (0, 0, LAMP_HEIGHT)
    shares = (0.5,) if np.linalg.norm(across) < NARROW else (0.2, 0.8)
    return [(end + share * across, RED if from_behind else WHITE) for share in shares]
