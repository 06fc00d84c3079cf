"""The scene as a Surface."""

from dataclasses import replace
from typing import Any

import numpy as np

from render.blender.materials import read_material
from render.blender.scene import read_array, render_uvs, shown_meshes, world_vertices
from render.surface import Material, Surface, unit


def read_surface(baked: dict[Any, Material]) -> Surface:
    """Every triangle that the scene shows. `baked` holds the materials that are not plain."""
    corners, material_ids = [], []
    materials: dict[Any, int] = {}
    for item, matrix in shown_meshes():
        corners.append(_corners(item.data, np.array(matrix, np.float32)))
        slots = [slot.material and slot.material.original for slot in item.material_slots] or [None]
        indices = read_array(item.data.loop_triangles, "material_index", np.int32, 1)
        used, inverse = np.unique(indices, return_inverse=True)
        ids = [materials.setdefault(slots[min(slot, len(slots) - 1)], len(materials)) for slot in used]
        material_ids.append(np.take(ids, inverse.ravel()))
    textures = [replace(baked.get(key) or read_material(key), name=key.name if key else "") for key in materials]
    return Surface(np.concatenate(corners), np.concatenate(material_ids), textures)


def _corners(mesh: Any, matrix: np.ndarray) -> np.ndarray:
    loops = read_array(mesh.loop_triangles, "loops", np.int32, 3)
    if np.linalg.det(matrix) < 0:
        loops = loops[:, ::-1]
    positions = world_vertices(mesh, matrix)[read_array(mesh.loops, "vertex_index", np.int32, 1)[:, 0]]
    normals = unit(read_array(mesh.corner_normals, "vector", np.float32, 3) @ np.linalg.pinv(matrix[:3, :3]))
    return np.hstack([positions, normals, render_uvs(mesh)])[loops]
