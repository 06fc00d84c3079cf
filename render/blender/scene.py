"""A CAD file's visible objects, in a scene of our own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from render.blender.materials import NEUTRAL
from viewpoint.errors import SvpError


def empty_scene() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False


def load_model(path: Path) -> list[Path]:
    """Make the file's objects the scene, and return the files that they link to.

    They are appended: opening the file would bring its Freestyle scripts, which run even with auto-run off.
    """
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
    return _relink_textures(path.resolve().parent)


def _rendered_objects(layer: Any) -> Iterator[Any]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from layer.collection.objects
        for child in layer.children:
            yield from _rendered_objects(child)


def _relink_textures(folder: Path) -> list[Path]:
    """Look for missing textures by name, and make those still missing grey, not purple. Returns all linked files."""
    images = [image for image in bpy.data.images if image.source == "FILE" and image.users and not image.packed_file]
    if not all(_path_of(image).is_file() for image in images):
        bpy.ops.file.find_missing_files(directory=str(folder))
    paths = {_path_of(item) for item in (*images, *(library for library in bpy.data.libraries if library.users_id))}
    for image in images:
        if not _path_of(image).is_file():
            image.source, image.generated_color = "GENERATED", NEUTRAL
    return sorted(paths)


def _path_of(item: Any) -> Path:
    return Path(bpy.path.abspath(item.filepath, library=item.library))


def shown_meshes() -> Iterator[tuple[Any, Any]]:
    """Each evaluated object or instance, curves and text too, and its matrix. An object lasts only until the next."""
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type == "MESH" and instance.show_self and instance.object.data.polygons:
            yield instance.object, instance.matrix_world.copy()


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


def add_camera() -> Any:
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    return scene.camera
