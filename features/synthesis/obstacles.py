"""Street furniture that stands between the camera and the object."""

import cv2
import numpy as np

from features.synthesis.textures import Size, dull_colour, grain, leaves, tinted
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box


def obstacle(size: Size, box: Box, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The (H, W, 3) colours and (H, W, 1) coverage of poles, a fence, a wall, a bush, a sign or a passer-by."""
    mask = np.zeros(size[::-1], np.float32)
    colours = tinted(1 + grain(size, rng) * np.float32(rng.uniform(0.02, 0.3)), dull_colour(rng))
    x, top = round(rng.uniform(box.x1, box.x2)), round(box.y2 - box.height * rng.uniform(0.2, 0.6))
    match rng.choice(["pole", "pole", "fence", "wall", "bush", "bush", "sign", "figure"]):
        case "pole":
            for foot in rng.uniform(box.x1, box.x2, rng.integers(1, 3)).round().astype(int).tolist():
                cv2.line(mask, (foot, 0), (foot + round(rng.normal(0, 3)), size[1]), 1, _share(box, 0.03, 0.25, rng))
        case "fence":
            thickness, top = _share(box, 0.01, 0.035, rng), top if rng.random() < 0.5 else 0
            mask[max(top, 0) :, np.arange(size[0]) % (thickness * rng.integers(4, 12)) < thickness] = 1
            for y in (top, (top + size[1]) // 2):
                cv2.line(mask, (0, y), (size[0], y + round(rng.normal(0, 6))), 1, thickness + 1)
        case "wall":
            edge = round(box.width * rng.uniform(0.1, 0.45))
            corners = [((0, top), size), ((0, 0), (round(box.x1) + edge, size[1])), ((round(box.x2) - edge, 0), size)]
            cv2.rectangle(mask, *corners[rng.integers(3)], 1, -1)
        case "bush":
            axes = round(box.width * rng.uniform(0.2, 0.8)), round(box.y2 - top) + 1
            cv2.ellipse(mask, (x, round(box.y2)), axes, 0, 0, 360, 1, -1)
            ragged = cv2.GaussianBlur(mask, (0, 0), box.height / 20 + 0.5) * (1 + 0.4 * grain(size, rng)[..., 0])
            mask, colours = (6 * (ragged - 0.45)).clip(0, 1), leaves(size, rng)
        case "sign":
            y = round(rng.uniform(box.y1, box.y2))
            cv2.circle(mask, (x, y), _share(box, 0.12, 0.4, rng), 1, -1)
            cv2.line(mask, (x, y), (x, size[1]), 1, _share(box, 0.03, 0.06, rng))
        case _:
            width, shoulders = _share(box, 0.1, 0.2, rng), round(box.y1 + box.height * rng.uniform(-0.1, 0.4))
            cv2.circle(mask, (x, shoulders - width), width * 2 // 3, 1, -1)
            cv2.ellipse(mask, (x, shoulders + 3 * width), (width, 7 * width // 2), 0, 0, 360, 1, -1)
            for stride in (-1, 1):
                cv2.line(mask, (x, shoulders + 4 * width), (x + stride * width, size[1]), 1, width)
    return colours, cv2.GaussianBlur(mask, (0, 0), 0.7)[..., None]


def _share(box: Box, least: float, most: float, rng: np.random.Generator) -> int:
    """A length in pixels, as a share of the box's height."""
    return max(1, round(box.height * rng.uniform(least, most)))
