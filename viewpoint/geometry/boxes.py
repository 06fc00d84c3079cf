"""Boxes in pixels. The edges lie between pixels, so a whole picture is (0, 0, width, height)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viewpoint.errors import SvpError

SMALLEST_SIDE = 2
SMALLEST_SHARE_INSIDE = 0.1
# How near to the border detectors end the box of an object that passes it.
BORDER_PIXELS, BORDER_SHARE = 1.5, 0.003


class Box(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    def grown(self, factor: float) -> "Box":
        """Scaled about its centre."""
        dx, dy = self.width * (factor - 1) / 2, self.height * (factor - 1) / 2
        return Box(self.x1 - dx, self.y1 - dy, self.x2 + dx, self.y2 + dy)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    def scaled(self, across: float, down: float) -> "Box":
        """About the picture's origin."""
        return Box(self.x1 * across, self.y1 * down, self.x2 * across, self.y2 * down)

    def shifted(self, right: float, down: float) -> "Box":
        return Box(self.x1 + right, self.y1 + down, self.x2 + right, self.y2 + down)

    def rounded(self, digits: int) -> "Box":
        return Box(*(round(float(edge), digits) for edge in self))

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside a picture, which has no area if the box lies outside."""
        limits = (width, height, width, height)
        return Box(*(min(max(edge, 0), limit) for edge, limit in zip(self, limits, strict=True)))

    def cut_edges(self, width: float, height: float) -> tuple[bool, ...]:
        """Which edges lie on a picture's border, so that the object may go on beyond them."""
        reach = max(BORDER_PIXELS, BORDER_SHARE * max(width, height))
        return tuple(abs(edge - border) <= reach for edge, border in zip(self, (0, 0, width, height), strict=True))

    def truncated_edges(self, width: float, height: float) -> tuple[bool, ...]:
        """Those that its object may pass. A box that is the whole picture is a tight crop, and has none."""
        return (False,) * 4 if all(cut := self.cut_edges(width, height)) else cut

    def check_fits(self, width: int, height: int) -> None:
        """Raise SvpError unless the box can hold an object of a picture of this size."""
        name = "box ({:g}, {:g}, {:g}, {:g})".format(*self)
        if not all(map(math.isfinite, self)):
            raise SvpError(f"{name} has an edge that is not a number")
        if self.width <= 0 or self.height <= 0:
            raise SvpError(f"{name} is empty: x2 and y2 are the right and bottom edges, past x1 and y1")
        if min(self.width, self.height) < SMALLEST_SIDE:
            raise SvpError(f"{name} is under {SMALLEST_SIDE} pixels across: edges are in pixels, not fractions")
        if self.clipped(width, height).area < SMALLEST_SHARE_INSIDE * self.area:
            raise SvpError(f"{name} lies outside the {width} x {height} picture, wholly or nearly")


def overlaps(some: ArrayLike, others: ArrayLike) -> NDArray[np.floating]:
    """The (N, M) intersections over unions of N and M boxes."""
    a, b, shared = np.reshape(some, (-1, 1, 4)), np.reshape(others, (1, -1, 4)), intersections(some, others)
    areas = (a[..., 2:] - a[..., :2]).prod(axis=2) + (b[..., 2:] - b[..., :2]).prod(axis=2)
    return shared / np.maximum(areas - shared, 1e-9)


def intersections(some: ArrayLike, others: ArrayLike) -> NDArray[np.floating]:
    """The (N, M) areas that N and M boxes share."""
    a, b = np.reshape(some, (-1, 1, 4)), np.reshape(others, (1, -1, 4))
    return (np.minimum(a, b)[..., 2:] - np.maximum(a, b)[..., :2]).clip(0).prod(axis=2)


def mask_to_box(mask: NDArray[np.uint8]) -> Box | None:
    """The box round the pixels of an (H, W) mask that are at least a quarter covered, if there are any."""
    covered = mask >= 64
    columns, rows = np.flatnonzero(covered.any(axis=0)), np.flatnonzero(covered.any(axis=1))
    if not len(rows):
        return None
    return Box(float(columns[0]), float(rows[0]), float(columns[-1] + 1), float(rows[-1] + 1))
