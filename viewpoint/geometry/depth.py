"""A depth buffer in NumPy, as predicting has no Blender."""

import numpy as np
from numpy.typing import NDArray

from viewpoint.geometry.angles import Floats


def nearest_faces(corners: Floats, depths: Floats, side: int) -> NDArray[np.intp]:
    """The face that each pixel of a square shows, or -1. `corners` is (F, 3, 2) and `depths` (F, 3)."""
    # Laid out corner by corner, as NumPy is slow along an axis of three.
    (x, y), inverse = np.ascontiguousarray(corners.T - 0.5, np.float32), (1 / depths.T).astype(np.float32)
    top, bottom = np.ceil(y.min(axis=0)).clip(0), np.floor(y.max(axis=0)).clip(max=side - 1)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    covers_a_pixel = (top <= bottom) & (np.ceil(x.min(axis=0)) <= x.max(axis=0))
    faces = np.flatnonzero(covers_a_pixel & (np.abs(area) > 1e-4))
    (x1, x2), (y1, y2) = ([np.roll(axis[:, faces], -step, axis=0) for step in (1, 2)] for axis in (x, y))
    # Each corner's barycentric weight is slope * x + rise * y + constant.
    slope, rise, constant = np.array([y1 - y2, x2 - x1, x1 * y2 - x2 * y1]) / area[faces]
    owner, row = _spans(top[faces], bottom[faces])
    slope, rest, inverse = slope[:, owner], rise[:, owner] * row + constant[:, owner], inverse[:, faces[owner]]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = -rest / slope
    left, right = np.where(slope > 0, crossing, 0).max(axis=0), np.where(slope < 0, crossing, side - 1).min(axis=0)
    scanline, column = _spans(np.ceil(left), np.floor(right))
    near = (slope * inverse).sum(axis=0)[scanline] * column + (rest * inverse).sum(axis=0)[scanline]
    pixel, nearest = row[scanline] * side + column, np.zeros(side * side)
    np.maximum.at(nearest, pixel, near)
    shown, winning = np.full(nearest.shape, -1), near == nearest[pixel]
    shown[pixel[winning]] = faces[owner[scanline[winning]]]
    return shown.reshape(side, side)


def _spans(first: Floats, last: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every whole number from each `first` to its `last`, with the index of the span that it came from."""
    counts = (last - first + 1).clip(0).astype(int)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + first[owner].astype(int)
