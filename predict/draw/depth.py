"""A depth buffer in NumPy, as drawing has no Blender."""

import numpy as np
from numpy.typing import NDArray

from viewpoint.geometry.angles import Floats


def nearest_faces(corners: Floats, depths: Floats, side: int) -> NDArray[np.intp]:
    """The face that each pixel of a square shows, or -1. `corners` is (F, 3, 2) and `depths` (F, 3)."""
    planes = np.dstack([corners - 0.5, np.ones_like(depths)])
    faces = np.flatnonzero(np.abs(np.linalg.det(planes)) > 1e-6)
    # Column k holds the x, y and constant terms of corner k's barycentric weight.
    weights = np.linalg.inv(planes[faces])
    closeness = np.einsum("fik,fk->fi", weights, 1 / depths[faces])
    top, bottom = np.ceil(planes[faces, :, 1].min(axis=1)), np.floor(planes[faces, :, 1].max(axis=1))
    owner, y = _spans(top, bottom)
    slope, rest = weights[owner, 0], weights[owner, 1] * y[:, None] + weights[owner, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = -rest / slope
    left, right = np.where(slope > 0, crossing, 0).max(axis=1), np.where(slope < 0, crossing, side - 1).min(axis=1)
    scanline, x = _spans(np.ceil(left), np.floor(right))
    owner, y = owner[scanline], y[scanline]
    near = closeness[owner, 0] * x + closeness[owner, 1] * y + closeness[owner, 2]
    pixel, nearest = y * side + x, np.zeros(side * side)
    np.maximum.at(nearest, pixel, near)
    shown, winning = np.full(nearest.shape, -1), near == nearest[pixel]
    shown[pixel[winning]] = faces[owner[winning]]
    return shown.reshape(side, side)


def _spans(first: Floats, last: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every whole number from each `first` to its `last`, with the index of the span that it came from."""
    counts = (last - first + 1).clip(0).astype(int)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + first[owner].astype(int)
