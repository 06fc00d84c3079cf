"""A CAD file's visible objects, in a scene of our own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from render.blender.materials import read_material, read_pixels
from render.daylight import Daylight
from render.surface import Surface, unit
from viewpoint.errors import SvpError


def empty_scene() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False


def load_model(path: Path) -> None:
    """Append the file's objects. Opening it would bring its Freestyle scripts, which run even with auto-run off."""
    empty_scene()
    own = bpy.context.scene.collection
    try:
        with bpy.data.libraries.load(str(path.resolve())) as (source, wanted):
            wanted.scenes, wanted.objects = source.scenes, source.objects
    except OSError:
        raise SvpError("Blender cannot read it: damaged, too new, or not a .blend file") from None
    objects = wanted.objects
    if wanted.scenes:
        fullest = max(wanted.scenes, key=lambda scene: len(scene.objects))
        objects = _rendered_objects(fullest.view_layers[0].layer_collection)
    for item in dict.fromkeys(objects):
        own.objects.link(item)
    bpy.data.batch_remove([*wanted.scenes, *(item for item in bpy.data.objects if item.type in {"LIGHT", "CAMERA"})])
    # Python sees the viewport's evaluation, so make that the render's.
    for item in (*bpy.data.objects, *bpy.data.collections):
        item.hide_viewport = item.hide_render
        for modifier in getattr(item, "modifiers", ()):
            modifier.show_viewport = modifier.show_render
            if hasattr(modifier, "render_levels"):
                modifier.render_levels = modifier.levels = min(modifier.render_levels, 2)


def _rendered_objects(layer: Any) -> Iterator[Any]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from layer.collection.objects
        for child in layer.children:
            yield from _rendered_objects(child)


def linked_files() -> list[Path]:
    """The textures and libraries that the model refers to but does not contain."""
    images = [image for image in bpy.data.images if image.source == "FILE" and not image.packed_file]
    libraries = [library for library in bpy.data.libraries if library.users_id]
    return sorted({Path(bpy.path.abspath(item.filepath, library=item.library)) for item in (*images, *libraries)})


def read_surface() -> Surface:
    """Every triangle that the scene shows, with modifiers and instances applied."""
    corners, material_ids = [], []
    materials: dict[Any, int] = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        item = instance.object
        if item.type != "MESH" or not instance.show_self or not item.data.polygons:
            continue  # Blender also lists curves and text as meshes
        mesh, matrix = item.data, np.array(instance.matrix_world, np.float32)
        loops = read_array(mesh.loop_triangles, "loops", np.int32, 3)
        if np.linalg.det(matrix) < 0:
            loops = loops[:, ::-1]
        vertices = read_array(mesh.vertices, "co", np.float32, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        positions = vertices[read_array(mesh.loops, "vertex_index", np.int32, 1)[:, 0]]
        normals = unit(read_array(mesh.corner_normals, "vector", np.float32, 3) @ np.linalg.pinv(matrix[:3, :3]))
        layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
        uvs = read_array(layer.uv, "vector", np.float32, 2) if layer else np.zeros_like(positions[:, :2])
        corners.append(np.hstack([positions, normals, np.nan_to_num(uvs)])[loops])
        slots = [slot.material and slot.material.original for slot in item.material_slots] or [None]
        ids = np.array([materials.setdefault(material, len(materials)) for material in slots])
        material_ids.append(ids.take(read_array(mesh.loop_triangles, "material_index", np.int32, 1)[:, 0], mode="clip"))
    if not corners:
        raise SvpError("it has no visible surface to render")
    return Surface(np.concatenate(corners), np.concatenate(material_ids), [read_material(key) for key in materials])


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


def add_camera() -> Any:
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    return scene.camera


def load_daylight() -> Daylight:
    """From one of the CC0 panoramas that Blender ships."""
    folder = bpy.utils.system_resource("DATAFILES", path="studiolights/world")
    return Daylight.from_photo(read_pixels(bpy.data.images.load(f"{folder}/city.exr"))[..., :3])
