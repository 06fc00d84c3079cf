"""A vehicle's lamps and glints. At night lamps are often all that shows of it, and by day they may not show at all."""

from collections.abc import Sequence

import cv2
import numpy as np

from features.synthesis.catalogue import View
from features.synthesis.textures import noise, shaded, tinted
from viewpoint.geometry.angles import Floats

HEAD_LAMPS, TAIL_LAMPS = ("left_front_light", "right_front_light"), ("left_back_trunk", "right_back_trunk")
RED_PAINT = 0.25  # the share of a vehicle past which its red is no lamp


def darkened(picture: Floats, rng: np.random.Generator) -> Floats:
    """Under uneven street lighting, of sodium or of LEDs."""
    light = np.exp(0.5 * noise(picture.shape[1::-1], (2, 2), rng)) * np.float32(rng.uniform(0.1, 0.5))
    return shaded(picture, light) * np.array([1, 0.85, 0.55] if rng.random() < 0.5 else [0.9, 1, 1.05], np.float32)


def without_tail_lamps(colours: Floats, mask: Floats) -> Floats:
    """Unlit, they look dark grey on video. A network that always sees them takes whatever lacks them for a front."""
    red, green, blue = cv2.split(colours)
    excess = np.maximum(red - np.maximum(green, blue), 0)
    is_painted_red = (excess > 0.1).sum() > RED_PAINT * mask.sum()
    return colours if is_painted_red else cv2.merge([red - excess, green, blue])


def with_glints(colours: Floats, mask: Floats, rng: np.random.Generator) -> Floats:
    """A high sun flashes on ledges, such as bumpers and the lid of a boot, which must not pass for head lamps."""
    size, grey = colours.shape[1::-1], cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    ledges = np.maximum(grey - cv2.blur(grey, (1, 3 + size[1] // 12)), 0)[..., None]
    flashes = np.maximum(noise(size, (rng.uniform(1, 6), 8), rng), 0) * np.float32(rng.uniform(3, 12))
    return colours + cv2.cvtColor(np.minimum(ledges * flashes, 1) * mask, cv2.COLOR_GRAY2RGB)


def with_lamps(picture: Floats, view: View, names: Sequence[str], glare: float, rng: np.random.Generator) -> Floats:
    """They shine from its keypoints of those `names`. `glare` is 1 at night, and less by day."""
    ahead, radius = np.cos(np.radians(view.azimuth)), np.sqrt(view.box.area) * rng.uniform(0.02, 0.04)
    white, red = (1, rng.uniform(0.85, 1), rng.uniform(0.6, 1.1)), (1, rng.uniform(0.08, 0.25), 0.08)
    for lamps, colour, strength in ((HEAD_LAMPS, white, 1 + 2.5 * max(ahead, 0)), (TAIL_LAMPS, red, 1.2)):
        lit = [view.keypoints[names.index(name)] for name in lamps if name in names]
        if not (points := [(round(x), round(y)) for x, y, visible in lit if visible == 1]):
            continue
        spots = np.zeros(picture.shape[:2], np.float32)
        for point in points:
            cv2.ellipse(spots, point, (round(1.4 * radius), round(radius)), 0, 0, 360, float(strength), -1)
        halo = cv2.stackBlur(spots, (2 * round(radius * rng.uniform(2, 6)) + 1,) * 2) * np.float32(2.5 * glare)
        glow = (cv2.GaussianBlur(spots, (0, 0), 0.3 * radius + 0.3) + halo) * np.float32(glare * rng.uniform(0.6, 1.3))
        picture = picture + tinted(glow, np.array(colour, np.float32))
    return picture
