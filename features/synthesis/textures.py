"""Random colours and patterns, as floats from 0 to 1."""

import cv2
import numpy as np

from viewpoint.geometry.angles import Floats

Size = tuple[int, ...]  # width and height


def noise(size: Size, cells: tuple[float, float], rng: np.random.Generator) -> Floats:
    """(H, W, 1) smooth noise of about unit spread, with so many blobs across and down."""
    coarse = rng.standard_normal((round(cells[1]) + 1, round(cells[0]) + 1), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)[..., None]


def grain(size: Size, rng: np.random.Generator) -> Floats:
    """Noise at several scales, like leaves or gravel."""
    cells = rng.uniform(2, 6)
    return np.add.reduce([noise(size, (cells * 3.5**octave, cells * 2.5**octave), rng) for octave in range(3)]) * 0.6


def dull_colour(rng: np.random.Generator, low: float = 0.08, high: float = 0.9) -> Floats:
    return (rng.uniform(low, high) * np.exp(rng.normal(0, rng.choice([0.03, 0.1, 0.3]), 3))).astype(np.float32)


def leaves(size: Size, rng: np.random.Generator) -> Floats:
    colour = np.array([rng.uniform(0.55, 1.15), 1, rng.uniform(0.35, 0.8)], np.float32) * np.float32(
        rng.uniform(0.15, 0.5)
    )
    return tinted(np.exp(0.45 * grain(size, rng)), colour)


# NumPy is slow at broadcasting over three channels, so these two go through OpenCV.
def tinted(pattern: np.ndarray, colour: Floats) -> Floats:
    return cv2.merge([pattern * share for share in colour])


def shaded(picture: Floats, factor: np.ndarray) -> Floats:
    return picture * cv2.cvtColor(factor, cv2.COLOR_GRAY2RGB)


def blend(under: Floats, over: Floats, share: Floats) -> Floats:
    return under + shaded(over - under, share)


def polygon(size: Size, corners: Floats, blur: float = 0.6) -> Floats:
    """(H, W, 1) coverage."""
    mask = np.zeros(size[::-1], np.float32)
    cv2.fillConvexPoly(mask, np.rint(corners.clip(-1e4, 1e4)).astype(np.int32), 1)
    return cv2.GaussianBlur(mask, (0, 0), blur)[..., None]
