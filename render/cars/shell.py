"""A smooth half body lofted through horizontal rings, and the means to lay details on it.

A place on the wall is (u, v): metres round the outline from the middle of the front, and a share of the height.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import LinearNDInterpolator, RegularGridInterpolator

from render.cars.panel import Panel
from render.surface import unit
from viewpoint.geometry.angles import Floats

CORNER_POINTS = 13
# How far each layer of detail stands off the one below, in metres.
LAYER = 0.003


class Shell:
    def __init__(
        self,
        rings: Floats,
        corners: tuple[float, float],
        exponent: float,
        side_points: int,
        bottom: Callable[[Floats], Floats],
        top: Callable[[Floats, Floats], Floats],
    ) -> None:
        """`rings` holds rows of (v, half width, front y, rear y), from the bottom up.

        The outline ends in superellipses of the lengths `corners`. `bottom(y)` and `top(x, y)` give heights.
        """
        self.top = top
        _, half_width, front, rear = rings[-1]
        lid = [(1, half_width * share, front + (1 - share) * 0.2, rear - (1 - share) * 0.2) for share in (0.8, 0.45, 0)]
        v, half_width, front, rear = np.vstack([rings, lid]).T[..., None]
        angles = np.linspace(0, np.pi / 2, CORNER_POINTS)
        radius = (np.sin(angles) ** exponent + np.abs(np.cos(angles)) ** exponent) ** (-1 / exponent)
        across, along = radius * np.sin(angles), 1 - radius * np.cos(angles)
        side = np.linspace(0, 1, side_points + 2)[1:-1]
        x = half_width * np.concatenate([across, np.ones(side_points), across[::-1]])
        straight = (front + corners[0]) * (1 - side) + (rear - corners[1]) * side
        y = np.hstack([front + corners[0] * along, straight, rear - corners[1] * along[::-1]])
        x = x * (1 - 0.05 * ((2 * y - front - rear) / (rear - front)) ** 2)  # cars are widest in the middle
        self.panel = Panel.smooth("paint", np.dstack([x, y, bottom(y) * (1 - v) + top(x, y) * v]))
        self.panel.normals[x == 0, 0] = 0  # no crease where the halves meet

        wall = np.dstack([self.panel.points, self.panel.normals])[: len(rings)]
        steps = np.linalg.norm(np.diff(wall[len(rings) // 3, :, :2], axis=0), axis=1)
        u = np.append(0, steps.cumsum())
        self.girth = float(u[-1])
        self.front_corner, self.rear_corner = u[CORNER_POINTS - 1], u[-CORNER_POINTS]
        self._wall = RegularGridInterpolator((u, rings[:, 0]), wall.swapaxes(0, 1))
        uvs = np.dstack(np.meshgrid(u, rings[:, 0])).reshape(-1, 2)
        self._from_side = LinearNDInterpolator(wall[..., 1:3].reshape(-1, 2), uvs)

    def at(self, uvs: ArrayLike) -> tuple[Floats, Floats]:
        """The points and normals at (..., 2) surface coordinates."""
        found = self._wall(np.clip(uvs, 0, (self.girth, 1))).reshape(*np.shape(uvs)[:-1], 6)
        return found[..., :3], unit(found[..., 3:])

    def from_side(self, y: ArrayLike, z: ArrayLike) -> Floats:
        """The surface coordinates seen at these coordinates from the side."""
        return self._from_side(y, z)

    def u_at(self, y: float, v: float) -> float:
        u = np.linspace(0, self.girth, 200)
        return float(np.interp(y, self.at(np.column_stack([u, np.full(200, v)]))[0][:, 1], u))

    def patch(self, finish: str, corners: ArrayLike, layer: float = 1, rounding: float | None = None) -> Panel:
        """A detail between four (u, v), anticlockwise from the lower front. A `rounding` of 2 is an ellipse."""
        quad = np.asarray(corners, float)
        outline = self.at(quad)[0]
        cells = np.linalg.norm(outline[[1, 3]] - outline[0], axis=1) // 0.05 + 1
        # Even counts put a line of points on the vehicle's middle, where a centred patch is cut in half.
        columns, rows = np.clip(cells + cells % 2 * (cells > 1), 6 if rounding else 1, (24, 8)).astype(int) + 1
        a, b = np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows))
        if rounding:
            norm = (np.abs(a) ** rounding + np.abs(b) ** rounding) ** (1 / rounding)
            a, b = np.array([a, b]) * np.maximum(np.abs(a), np.abs(b)) / np.maximum(norm, 1e-9)
        uvs = _blend(quad, (a + 1) / 2, (b + 1) / 2)
        points, normals = self.at(uvs)
        other_half = np.abs(uvs[..., 0] - self.girth / 2) > self.girth / 2 - 1e-6
        return Panel(finish, points + normals * LAYER * (layer + 0.5), normals, other_half)

    def band(
        self,
        finish: str,
        u: tuple[float, float],
        v: tuple[float, float],
        layer: float = 1,
        rounding: float | None = None,
    ) -> Panel:
        """An upright patch."""
        return self.patch(finish, [(u[0], v[0]), (u[1], v[0]), (u[1], v[1]), (u[0], v[1])], layer, rounding)

    def on_top(self, finish: str, x: tuple[float, float], y: tuple[float, float]) -> Panel:
        xs, ys = np.meshgrid(np.linspace(*x, 6), np.linspace(*y, 8))
        return Panel.smooth(finish, np.dstack([xs, ys, self.top(xs, ys) + 2 * LAYER]))


def inset(corners: ArrayLike, across: tuple[float, float], up: tuple[float, float]) -> Floats:
    """The part of a patch between two shares of its width and two of its height."""
    a, b = np.array(across)[[0, 1, 1, 0]], np.array(up)[[0, 0, 1, 1]]
    return _blend(corners, a, b)


def _blend(corners: ArrayLike, a: Floats, b: Floats) -> Floats:
    return np.stack([(1 - a) * (1 - b), a * (1 - b), a * b, (1 - a) * b], axis=-1) @ np.asarray(corners)
