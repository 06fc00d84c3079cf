"""A model as plain arrays: what is left of a CAD file once Blender has evaluated it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from viewpoint.geometry.angles import Floats

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
# Less opaque than this, a surface is glass. Less than CUT_AWAY, it is not there.
OPAQUE, CUT_AWAY = 0.9, 0.03


@dataclass(frozen=True)
class Material:
    """Linear values as textures, bottom row first. A plain material's textures are 1 x 1."""

    colour: Floats  # (H, W, 4): red, green, blue, opacity
    finish: Floats  # (H, W, 2): roughness, metalness
    name: str = ""  # in Blender

    @property
    def textured(self) -> bool:
        return self.colour.size > 4 or self.finish.size > 2

    def colour_at(self, uvs: Floats) -> Floats:
        height, width = self.colour.shape[:2]
        columns, rows = np.moveaxis(np.floor(uvs * (width, height)).astype(int), -1, 0)
        return self.colour[rows % height, columns % width]


@dataclass(frozen=True)
class Surface:
    corners: Floats  # (T, 3, 8): each triangle corner's position, normal and texture coordinates
    material_ids: NDArray[np.integer]  # (T,)
    materials: list[Material]

    @property
    def positions(self) -> Floats:
        return self.corners[..., :3]

    @property
    def normals(self) -> Floats:
        return self.corners[..., 3:6]

    @property
    def uvs(self) -> Floats:
        return self.corners[..., 6:8]

    def turned(self, rotation: Floats) -> "Surface":
        turn = rotation.T.astype(np.float32)
        return replace(self, corners=np.dstack([self.positions @ turn, self.normals @ turn, self.uvs]))

    def without(self, unwanted: NDArray[np.bool_]) -> "Surface":
        return replace(self, corners=self.corners[~unwanted], material_ids=self.material_ids[~unwanted])

    def outermost_points(self) -> Floats:
        """The corners of the convex hull, which frame a view as all the points would."""
        from scipy.spatial import ConvexHull  # only Blender's environment has it

        points = self.positions.reshape(-1, 3)
        points = points[weld(points)[0]].astype(float)
        # QJ jiggles the input, so that a flat model has a hull too.
        return points[ConvexHull(points, qhull_options="QJ").vertices] if len(points) > 1000 else points

    def face_colours(self) -> Floats:
        """The (T, 4) colour and opacity of each triangle, averaged over a few points inside it."""
        points = (np.vstack([np.eye(3), np.full(3, 1 / 3)]) / 2 + 1 / 6) @ self.uvs
        colours = np.empty((len(points), 4), np.float32)
        for index, material in enumerate(self.materials):
            faces = self.material_ids == index
            colours[faces] = material.colour_at(points[faces]).mean(axis=1)
        return colours

    def subdivided(self, longest_edge: float | Floats) -> "Surface":
        """Halve edges until none is too long. The limit is one length, or one for each material.

        Whether an edge splits depends on its length alone, so neighbours agree and no cracks open.
        """
        limits = np.broadcast_to(longest_edge, len(self.materials))[self.material_ids]
        corners, parents = self.corners, np.arange(len(self.corners))
        finished = []
        while len(corners):
            lengths = np.linalg.norm(corners[:, :, :3] - corners[:, [1, 2, 0], :3], axis=2)
            long = lengths.max(axis=1) > limits[parents]
            finished.append((corners[~long], parents[~long]))
            longest_first = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
            a, b, c = np.take_along_axis(corners[long], longest_first[..., None], axis=1).swapaxes(0, 1)
            middle = (a + b) / 2
            corners = np.stack([a, middle, c, middle, b, c], axis=1).reshape(-1, 3, corners.shape[2])
            parents = parents[long].repeat(2)
        corners, parents = map(np.concatenate, zip(*finished, strict=True))
        order = np.argsort(parents, kind="stable")  # neighbours stay together, which suits a vertex cache
        return replace(self, corners=corners[order], material_ids=self.material_ids[parents[order]])


def weld(rows: Floats) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Merge equal rows: the index of each distinct row, and each row's index among those."""
    rows = np.ascontiguousarray(rows + 0.0)  # adding zero turns -0.0 into 0.0
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse.astype(np.int32)


def areas(triangles: Floats) -> Floats:
    a, b, c = triangles.swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def linear_to_srgb(values: Floats) -> Floats:
    values = values.clip(0, 1)
    return np.where(values < 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)


def srgb_to_linear(values: Floats) -> Floats:
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
