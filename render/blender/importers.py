"""Any CAD file's visible objects, in a scene of our own."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import bpy

from render.blender.scene import empty_scene
from render.sources import USD_SUFFIXES
from viewpoint.errors import SvpError

GLTF = "import_scene.gltf", {"import_pack_images": False, "disable_bone_shape": True}
IMPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".gltf": GLTF,
    ".glb": GLTF,
    ".obj": ("wm.obj_import", {}),
    ".fbx": ("import_scene.fbx", {"use_anim": False, "use_image_search": False}),
    ".dae": ("wm.collada_import", {}),
    ".stl": ("wm.stl_import", {}),
    ".ply": ("wm.ply_import", {}),
} | dict.fromkeys(USD_SUFFIXES, ("wm.usd_import", {"import_lights": False, "import_cameras": False}))


def import_file(path: Path) -> None:
    empty_scene()
    if path.suffix.lower() == ".blend":
        _append(path)
    else:
        _run_importer(path)
    bpy.data.batch_remove([item for item in bpy.data.objects if item.type in {"LIGHT", "CAMERA"}])
    # Python sees the viewport's evaluation, so make that the render's.
    for item in (*bpy.data.objects, *bpy.data.collections):
        item.hide_viewport = item.hide_render = (
            item.hide_render or not getattr(item, "visible_camera", True) or getattr(item, "is_shadow_catcher", False)
        )
        for modifier in getattr(item, "modifiers", ()):
            modifier.show_viewport = modifier.show_render
            if hasattr(modifier, "render_levels"):
                modifier.render_levels = modifier.levels = min(modifier.render_levels, 2)


def companions(path: Path) -> list[Path]:
    """The files that it cannot do without, textures aside."""
    match path.suffix.lower():
        case ".blend":
            libraries = [library for library in bpy.data.libraries if library.users_id]
            return [Path(bpy.path.abspath(library.filepath, library=library.parent)) for library in libraries]
        case ".obj":
            with path.open(errors="surrogateescape") as lines:
                named = [path.parent / line[7:].strip().strip('"') for line in lines if line.startswith("mtllib ")]
            # Blender also reads the one named after the model, whatever the file asks for.
            namesake = path.with_suffix(".mtl")
            return [namesake] if named and not named[0].exists() and namesake.exists() else named
        case ".gltf":
            uris = (buffer.get("uri", "data:") for buffer in json.loads(path.read_bytes()).get("buffers", ()))
            return [path.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]
        case ".usd" | ".usda" | ".usdc":
            bpy.utils.expose_bundled_modules()
            from pxr import UsdUtils

            return [Path(layer.realPath) for layer in UsdUtils.ComputeAllDependencies(str(path))[0][1:]]
    return []


def _run_importer(path: Path) -> None:
    name, options = IMPORTERS[path.suffix.lower()]
    family, operator = getattr(bpy.ops, name.split(".")[0]), name.split(".")[1]
    if operator not in dir(family):
        raise SvpError(
            f"Blender {bpy.app.version_string} cannot import {path.suffix} files: use bpy 4.5, or convert to glTF"
        )
    try:
        finished = "FINISHED" in getattr(family, operator)(filepath=str(path), **options)
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
        raise SvpError("Blender cannot read it: " + re.sub(r"^\w*Error: ", "", lines[-1])) from None
    if not finished:
        raise SvpError(f"Blender cannot read it: damaged, or not a {path.suffix} file")


def _append(path: Path) -> None:
    """Opening the file would bring its Freestyle scripts, which run even with auto-run off."""
    try:
        with bpy.data.libraries.load(str(path)) as (source, wanted):
            wanted.scenes, wanted.objects = source.scenes, source.objects
    except OSError:
        raise SvpError("Blender cannot read it: damaged, too new, or not a .blend file") from None
    objects = wanted.objects
    if wanted.scenes:
        fullest = max(wanted.scenes, key=lambda scene: len(scene.objects))
        objects = _rendered_objects(fullest.view_layers[0].layer_collection)
    for item in dict.fromkeys(objects):
        bpy.context.scene.collection.objects.link(item)
    bpy.data.batch_remove(wanted.scenes)


def _rendered_objects(layer: Any) -> Iterator[Any]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from layer.collection.objects
        for child in layer.children:
            yield from _rendered_objects(child)
