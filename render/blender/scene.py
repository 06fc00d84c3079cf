"""Small steps on Blender's scene."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike


def empty_scene() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False


def shown_meshes() -> Iterator[tuple[Any, Any]]:
    """Each evaluated object or instance, curves and text too, and its matrix. An object lasts only until the next."""
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type == "MESH" and instance.show_self and instance.object.data.polygons:
            yield instance.object, instance.matrix_world.copy()


def world_vertices(mesh: Any, matrix: Any) -> np.ndarray:
    transform = np.array(matrix, np.float32)
    return read_array(mesh.vertices, "co", np.float32, 3) @ transform[:3, :3].T + transform[:3, 3]


def render_uvs(mesh: Any) -> np.ndarray:
    layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    if layer is None:
        return np.zeros((len(mesh.loops), 2), np.float32)
    return np.nan_to_num(read_array(layer.uv, "vector", np.float32, 2))


def read_array(collection: Any, attribute: str, dtype: type, width: int) -> np.ndarray:
    values: np.ndarray = np.empty((len(collection), width), dtype)
    collection.foreach_get(attribute, values.ravel())
    return values


def add_mesh(name: str, vertices: ArrayLike, faces: ArrayLike) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices).tolist(), [], np.asarray(faces).tolist())
    item = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(item)
    return item


def add_root() -> Any:
    """An empty that carries the whole scene with it."""
    orphans = [item for item in bpy.context.scene.objects if item.parent is None]
    bpy.context.scene.collection.objects.link(root := bpy.data.objects.new("root", None))
    for item in orphans:
        item.parent = root
        item.matrix_parent_inverse.identity()
    return root


def make_real() -> list[Any]:
    """Replace what the scene shows with plain meshes, in the same order: no modifiers, instances or shared data."""
    copies = []
    for item, matrix in shown_meshes():
        mesh = item.data.copy()
        for index, slot in enumerate(item.material_slots):
            mesh.materials[index] = slot.material and slot.material.original
        copies.append((mesh, matrix))
    bpy.data.batch_remove([item for item in bpy.data.objects if item.type != "EMPTY" or item.instance_collection])
    objects = [bpy.data.objects.new("part", mesh) for mesh, _ in copies]
    for item, (_, matrix) in zip(objects, copies, strict=True):
        bpy.context.scene.collection.objects.link(item)
        item.matrix_world = matrix
    return objects


def add_camera() -> Any:
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    return scene.camera
