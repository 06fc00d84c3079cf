"""Triangles sorted by where they can be seen from. Software GL pays for each one that it is given, hidden or not."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from render.blender.gl import make_batch
from render.blender.occlusion import directions_near
from render.surface import unit
from viewpoint.geometry.angles import Floats, viewpoint_to_rotation

SECTOR_DEGREES = 15
# A triangle is drawn if a view from within this of the sector's middle saw it. Perspective alone needs 20 degrees.
CONE_DEGREES = 45
# From nearer than this, in radii of the model, perspective needs more than the cone has.
NEAREST_EYE = 2.8
# Faces are left out when they turn away by more than a sector's width can undo.
LEAST_FACING = -0.3

Sector = tuple[int, int]  # the azimuth and elevation of its middle


def sector_of(eye: Floats) -> Sector | None:
    """For a model within the unit sphere. None where nothing may be left out."""
    angles = np.degrees([np.arctan2(eye[0], -eye[1]), np.arcsin(unit(eye)[2])])
    azimuth, elevation = (np.rint(angles / SECTOR_DEGREES).astype(int) * SECTOR_DEGREES).tolist()
    return (azimuth, elevation) if np.linalg.norm(eye) >= NEAREST_EYE else None


@dataclass
class Triangles:
    vertices: Any
    indices: NDArray[np.integer]  # (T, 3)
    positions: Floats  # (T, 3, 3)
    seen: NDArray[np.bool_]  # (T, directions)
    _batches: dict[Sector | None, Any] = field(default_factory=dict)

    def draw(self, shader: Any, sector: Sector | None) -> None:
        if sector not in self._batches:
            shown = self.indices if sector is None else self.indices[self._shown_in(sector)]
            self._batches[sector] = make_batch(self.vertices, shown) if len(shown) else None
        if batch := self._batches[sector]:
            batch.draw(shader)

    def _shown_in(self, sector: Sector) -> NDArray[np.bool_]:
        direction, (normals, offsets) = viewpoint_to_rotation(*sector)[2], self._planes
        # Facing the eye at either end of its range of distances.
        facing = normals @ direction - np.minimum(offsets / NEAREST_EYE, 0) > LEAST_FACING
        return facing & self.seen[:, directions_near(direction, CONE_DEGREES)].any(axis=1)

    @cached_property
    def _planes(self) -> tuple[Floats, Floats]:
        a, b, c = self.positions.swapaxes(0, 1)
        normals = unit(np.cross(b - a, c - a))
        return normals, (normals * a).sum(axis=1)
