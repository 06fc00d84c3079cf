"""An exact object's mesh, centred and of unit radius, and what it looks like at a pose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predict.exact.solver import Placement
from viewpoint.geometry.angles import Floats, viewpoint_to_rotation
from viewpoint.geometry.depth import nearest_faces
from viewpoint.geometry.framing import centre_and_diagonal, even_viewpoints
from viewpoint.geometry.objects import Mesh

HULL_DIRECTIONS = 500


@dataclass(frozen=True)
class Shape:
    centre: Floats  # in the CAD file's frame
    radius: float  # in its units
    vertices: Floats
    faces: np.ndarray
    normals: Floats  # (F, 3)
    colours: Floats  # (F, 3), from 0 to 1
    hull: Floats  # the outermost vertices

    @classmethod
    def of(cls, mesh: Mesh) -> "Shape":
        assert mesh.colours is not None
        centre, _ = centre_and_diagonal(mesh.vertices.astype(float))
        radius = float(np.linalg.norm(mesh.vertices - centre, axis=1).max())
        vertices = ((mesh.vertices - centre) / radius).astype(np.float32)
        directions = np.array([viewpoint_to_rotation(*angles)[2] for angles in even_viewpoints(HULL_DIRECTIONS)], "f4")
        hull = vertices[np.unique((directions @ vertices.T).argmax(axis=1))]
        normals = face_normals(vertices, mesh.faces)
        return cls(centre, radius, vertices, mesh.faces, normals, mesh.colours / np.float32(255), hull)

    def view(self, placement: Placement) -> "View":
        depths = (self.vertices @ placement.R[2] + placement.t[2]).astype(np.float32).take(self.faces)
        corners = placement.project(self.vertices).astype(np.float32).take(self.faces, axis=0)
        return View(self, placement, nearest_faces(corners, depths, placement.side))


class View(NamedTuple):
    shape: Shape
    placement: Placement
    faces: np.ndarray  # (side, side): the one that each pixel shows, or -1

    def normals(self) -> Floats:
        """(side, side, 3), in the camera's frame and towards it. They are zero where there is no face."""
        normals = self.shape.normals @ self.placement.R.T.astype(np.float32)
        return np.vstack([normals * -np.sign(normals[:, 2:]), np.zeros(3, np.float32)]).take(self.faces, axis=0)

    def points(self, pixels: Floats, faces: np.ndarray) -> Floats:
        """The object's points at (N, 2) pixels, on or beside the faces that show there."""
        (rotation, translation, *_), rays = self.placement, self.placement.rays(pixels)
        corners = self.shape.vertices[self.shape.faces[faces]] @ rotation.T + translation
        normals = self.shape.normals[faces] @ rotation.T
        depths = (normals * corners[:, 0]).sum(axis=1) / ((normals * rays).sum(axis=1) + 1e-12)
        depths = depths.clip(corners[..., 2].min(axis=1), corners[..., 2].max(axis=1))
        return (rays * depths[:, None] - translation) @ rotation


def face_normals(vertices: Floats, faces: np.ndarray) -> Floats:
    a, b, c = vertices[faces].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
