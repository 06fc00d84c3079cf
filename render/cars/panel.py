"""Panels: the grids of points that a vehicle is made of, and a few basic shapes.

Only the +X half of a four-wheeled vehicle is built. Mirroring gives the rest.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from render.surface import unit
from viewpoint.geometry.angles import Floats


@dataclass(frozen=True)
class Panel:
    finish: str  # a name in finishes.py
    points: Floats  # (R, C, 3)
    normals: Floats  # (R, C, 3)
    cut: NDArray[np.bool_] | None = None  # (R, C); a cell is left out if all its corners are cut

    @classmethod
    def smooth(cls, finish: str, points: Floats) -> "Panel":
        along_rows, along_columns = np.gradient(points, axis=(0, 1))
        return cls(finish, points, unit(np.cross(along_columns, along_rows)))

    def mirrored(self) -> "Panel":
        cut = None if self.cut is None else self.cut[:, ::-1]
        return replace(
            self, points=self.points[:, ::-1] * (-1, 1, 1), normals=self.normals[:, ::-1] * (-1, 1, 1), cut=cut
        )

    def quads(self) -> NDArray[np.intp]:
        """The (Q, 4) indices into the flattened points."""
        index = np.arange(self.points[..., 0].size).reshape(self.points.shape[:2])
        quads = np.dstack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]]).reshape(-1, 4)
        return quads if self.cut is None else quads[~self.cut.ravel()[quads].all(axis=1)]


@dataclass(frozen=True)
class Keypoint:
    name: str  # on the +X half, which is the left
    point: Floats


Part = Panel | Keypoint


def lathe(finish: str, centre: ArrayLike, profile: ArrayLike, turn: Floats | None = None) -> Panel:
    """Spin (x, radius) pairs about the X axis through `centre`, once round or through the angles `turn`."""
    angles = np.linspace(0, 2 * np.pi, 25) if turn is None else turn
    x, radius = np.asarray(profile, float).T[..., None]
    points = np.dstack(np.broadcast_arrays(x, radius * np.sin(angles), radius * np.cos(angles)))
    return Panel.smooth(finish, points + centre)


def tube(finish: str, path: ArrayLike, radii: ArrayLike, flattening: float = 1) -> Panel:
    """Along (N, 3) points, with a radius for all or for each, and closed. `flattening` widens it along X."""
    centres = np.asarray(path, float)
    tangents = unit(np.gradient(centres, axis=0))
    across = unit(np.cross(tangents, np.cross((1, 1e-3, 0), tangents)))
    turn = np.linspace(0, 2 * np.pi, 9)[:, None]
    outwards = np.cos(turn) * across[:, None] + np.sin(turn) * np.cross(tangents, across)[:, None]
    rings = centres[:, None] + outwards * np.reshape(radii, (-1, 1, 1)) * (flattening, 1, 1)
    ends = [np.broadcast_to(point, (1, 9, 3)) for point in (centres[0], centres[-1], -tangents[0], tangents[-1])]
    return Panel(finish, np.vstack([ends[0], rings, ends[1]]), np.vstack([ends[2], outwards, ends[3]]))


def pebble(finish: str, centre: ArrayLike, radii: ArrayLike, roundness: float = 0.6) -> Panel:
    """An ellipsoid at roundness 1, nearly a box at 0.2."""
    around, up = np.meshgrid(np.linspace(0, 2 * np.pi, 13), np.linspace(-1, 1, 7) * (np.pi / 2 - 1e-4))
    sphere = np.dstack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]).round(9)
    points = np.sign(sphere) * np.abs(sphere) ** roundness * radii + centre
    return Panel(finish, points, unit(np.sign(sphere) * np.abs(sphere) ** (2 - roundness) / radii))
