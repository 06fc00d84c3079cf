"""Faces that are stored twice, with a material for each side, as ShapeNet and SketchUp store them.

Both engines draw both sides of a face, so twins fight for its pixels, and in Cycles they shade each other black.
"""

from collections.abc import Iterator
from typing import Any

import bmesh
import numpy as np
from mathutils.bvhtree import BVHTree

from render.blender.scene import make_real, read_array, shown_meshes, world_vertices
from render.surface import unit, weld
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.framing import centre_and_diagonal

# Twins that make up less of the area than this are left as they are: parts that touch, and slips.
LEAST_SHARE = 0.05
# In diagonals: too little to see, and enough for the depth buffer.
GAP = 2e-4
RAYS = 6
KEEP, DELETE, LIFT = range(3)


class _Faces:
    """All the polygons that the scene shows, in order."""

    def __init__(self) -> None:
        corners, sizes, mirrored, self.materials = [], [], [], list[str]()
        for item, matrix in shown_meshes():
            mesh, names = item.data, [slot.name for slot in item.material_slots] or [""]
            corners.append(world_vertices(mesh, matrix)[read_array(mesh.loops, "vertex_index", np.int32, 1)[:, 0]])
            sizes.append(read_array(mesh.polygons, "loop_total", np.int32, 1)[:, 0])
            mirrored.append(np.full(len(mesh.polygons), matrix.is_negative))
            slots = read_array(mesh.polygons, "material_index", np.int32, 1)[:, 0]
            self.materials += np.array(names, object).take(slots, mode="clip").tolist()
        self.corners, self.sizes = np.concatenate(corners), np.concatenate(sizes)
        self.starts = self.sizes.cumsum() - self.sizes
        spokes = self.corners - self.corners[self.starts].repeat(self.sizes, axis=0)
        normals = np.add.reduceat(np.cross(spokes, np.roll(spokes, -1, axis=0)), self.starts)
        self.areas = np.linalg.norm(normals, axis=1)
        self.normals = unit(np.where(np.concatenate(mirrored)[:, None], -normals, normals))
        self.diagonal = centre_and_diagonal(self.corners)[1]

    def groups(self) -> np.ndarray:
        """A number for each face, shared by those with the same corners in any order."""
        tokens = np.random.default_rng(0).integers(1 << 48, size=len(self.corners))
        return np.unique(np.add.reduceat(tokens[weld(self.corners)[1]], self.starts), return_inverse=True)[1]

    def clearances(self, faces: np.ndarray) -> Floats:
        """How far one can see from the front of each of these faces, in diagonals, up to 1."""
        polygons = [range(start, start + size) for start, size in zip(self.starts, self.sizes.tolist(), strict=True)]
        tree = BVHTree.FromPolygons(self.corners.tolist(), polygons)
        centres = (np.add.reduceat(self.corners, self.starts) / self.sizes[:, None])[faces]
        normals, total = self.normals[faces], np.zeros(len(faces))
        for ray in range(RAYS):
            # From near the corners, as the middle of a face may be buried in another part.
            outwards = self.corners[self.starts[faces] + ray % self.sizes[faces]] - centres
            starts = centres + 0.85 * outwards + GAP * self.diagonal * normals
            directions = normals + unit(outwards) * (2 * ray < RAYS)
            hits = (tree.ray_cast(*line)[3] for line in zip(starts, directions, strict=True))
            total += [self.diagonal if distance is None else distance for distance in hits]
        return total / RAYS / self.diagonal


def resolve_twins() -> None:
    """Delete the twin that faces the inside. Where both sides are in the open, part them a little."""
    faces = _Faces()
    groups = faces.groups()
    twins = np.flatnonzero(np.bincount(groups)[groups] > 1)
    if faces.areas[twins].sum() <= LEAST_SHARE * faces.areas.sum():
        return
    twins = twins[np.argsort(groups[twins], kind="stable")]
    clearances, fates = np.zeros(len(groups)), np.full(len(groups), KEEP)
    clearances[twins] = faces.clearances(twins)
    for group in np.split(twins, np.flatnonzero(np.diff(groups[twins])) + 1):
        for face, fate in _fates(group.tolist(), faces, clearances):
            fates[face] = fate
    objects = make_real()
    ends = np.cumsum([len(item.data.polygons) for item in objects])
    for item, part in zip(objects, np.split(fates, ends[:-1]), strict=True):
        if (part != KEEP).any():
            _edit(item.data, part, GAP * faces.diagonal / item.matrix_world.median_scale)


def _fates(group: list[int], faces: _Faces, clearances: Floats) -> Iterator[tuple[int, int]]:
    outer = max(group, key=clearances.__getitem__)
    kept = set[tuple[bool, str]]()
    for face in group:
        same_side = bool(faces.normals[face] @ faces.normals[outer] >= 0)
        hidden = not same_side and clearances[face] < max(0.6 * clearances[outer], 0.3)
        if hidden or (same_side, faces.materials[face]) in kept:
            yield face, DELETE
        else:
            yield face, LIFT if kept else KEEP
            kept.add((same_side, faces.materials[face]))


def _edit(mesh: Any, fates: np.ndarray, gap: float) -> None:
    # Custom normals are stored relative to the faces round them, so they are carried across as plain vectors.
    if custom := mesh.has_custom_normals:
        normals = read_array(mesh.corner_normals, "vector", np.float32, 3)
        mesh.attributes.new("normals", "FLOAT_VECTOR", "CORNER").data.foreach_set("vector", normals.ravel())
    (editable := bmesh.new()).from_mesh(mesh)
    deleted, lifted = (
        [face for face, fate in zip(editable.faces, fates.tolist(), strict=True) if fate == wanted]
        for wanted in (DELETE, LIFT)
    )
    copies = bmesh.ops.duplicate(editable, geom=lifted)["geom"]
    bmesh.ops.delete(editable, geom=deleted + lifted, context="FACES")
    editable.normal_update()
    for vertex in (part for part in copies if isinstance(part, bmesh.types.BMVert)):
        vertex.co += gap * vertex.normal
    editable.to_mesh(mesh)
    if custom:
        mesh.normals_split_custom_set(read_array(mesh.attributes["normals"].data, "vector", np.float32, 3).tolist())
