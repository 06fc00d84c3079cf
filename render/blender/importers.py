"""Any CAD file's visible objects, in a scene of our own."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import bpy
import numpy as np

from render.blender.collada_import import import_collada
from render.blender.draco import install_decoder
from render.blender.origin import scene_is_far, write_shifted_copy
from render.blender.polygon_import import import_polygons
from render.blender.scene import add_root, empty_scene
from render.blender.stand_ins import is_stand_in
from render.blender.usd import layers_of
from render.polygons import ply_defeats_blender
from render.sources import STEP_SUFFIXES, USD_SUFFIXES
from render.step import to_glb
from render.wavefront import material_libraries, statements
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats

GLTF = "import_scene.gltf", {"import_pack_images": False, "disable_bone_shape": True}
# It also reads text, and versions before 7.1.
NEWER_FBX = "wm.fbx_import", {"use_anim": False}
IMPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".gltf": GLTF,
    ".glb": GLTF,
    ".obj": ("wm.obj_import", {"validate_meshes": False}),
    ".fbx": ("import_scene.fbx", {"use_anim": False, "use_image_search": False}),
    ".stl": ("wm.stl_import", {}),
    ".ply": ("wm.ply_import", {}),
} | dict.fromkeys(USD_SUFFIXES, ("wm.usd_import", {"import_lights": False, "import_cameras": False}))
# By a word of Blender's complaint about a glTF file.
REMEDIES = {
    "meshopt": "convert it with `npx gltfpack -noq -i IN.glb -o OUT.glb`",
    "basisu": "convert it with `npx @gltf-transform/cli ktxdecompress IN.glb OUT.glb`",
}


def import_file(path: Path) -> Floats:
    """Returns the point of the file that now lies at the origin: zero, unless it is in map coordinates."""
    empty_scene()
    suffix = path.suffix.lower()
    origin: Floats = np.zeros(3)
    if suffix == ".blend":
        _append(path)
    elif suffix in STEP_SUFFIXES:
        (converted := Path(bpy.app.tempdir) / "step.glb").write_bytes(to_glb(path))
        _run_importer(converted)
        add_root().rotation_euler.x = -np.pi / 2  # Blender has taken it for Y up, as glTF is
    elif suffix == ".dae":
        import_collada(path)
    elif suffix == ".off" or (suffix == ".ply" and ply_defeats_blender(path)):
        origin = import_polygons(path)
    else:
        _run_importer(path)
        if suffix in {".obj", ".stl", ".ply"} and scene_is_far():
            origin = _import_from_afar(path)
        if suffix == ".fbx" and _choose_importer(path) is NEWER_FBX and b"UpAxis" not in path.read_bytes():
            add_root().rotation_euler.x = np.pi / 2  # the format is Y up unless the file says otherwise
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
    return origin


def companions(path: Path) -> list[Path]:
    """The files that it cannot do without, textures aside."""
    match path.suffix.lower():
        case ".blend":
            libraries = [library for library in bpy.data.libraries if library.users_id]
            return [Path(bpy.path.abspath(library.filepath, library=library.parent)) for library in libraries]
        case ".obj":
            return material_libraries(path)
        case ".gltf":
            uris = (buffer.get("uri", "data:") for buffer in json.loads(path.read_bytes()).get("buffers", ()))
            return [path.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]
        case ".usd" | ".usda" | ".usdc":
            return layers_of(path)
    return []


def _import_from_afar(path: Path) -> Floats:
    """Again, with the coordinates shifted before Blender rounds them."""
    empty_scene()
    if path.suffix.lower() == ".ply":
        return import_polygons(path)
    copy, (x, y, z) = write_shifted_copy(path, companions(path))
    _run_importer(copy)
    return np.array((x, -z, y) if path.suffix.lower() == ".obj" else (x, y, z))  # Blender turns an OBJ from Y up


def _choose_importer(path: Path) -> tuple[str, dict[str, Any]]:
    name, options = IMPORTERS[suffix := path.suffix.lower()]
    if suffix == ".fbx":
        with path.open("rb") as file:
            start = file.read(27)
        if not start.startswith(b"Kaydara FBX Binary") or int.from_bytes(start[23:], "little") < 7100:
            return NEWER_FBX
    if suffix == ".obj" and any(map(is_stand_in, statements(path, "g"))):
        return name, options | {"use_split_groups": True}
    return name, options


def _run_importer(path: Path) -> None:
    name, options = _choose_importer(path)
    if name == GLTF[0]:
        install_decoder()
    family, operator = getattr(bpy.ops, name.split(".")[0]), name.split(".")[1]
    try:
        finished = "FINISHED" in getattr(family, operator)(filepath=str(path), **options)
    except RuntimeError as error:
        if missing := re.search(r"Extension (\w+) is not available|(Meshopt) decoder library", str(error)):
            extension = missing[1] or missing[2]
            remedy = REMEDIES.get(extension.lower().split("_")[-1], "export it again without that")
            raise SvpError(f"it needs the glTF extension {extension}, which Blender lacks: {remedy}") from None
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
