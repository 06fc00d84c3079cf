"""Give a model the textures that it asks for."""

import io
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
import numpy as np
from PIL import Image

from render.blender.materials import NEUTRAL, principled_nodes, read_pixels
from render.sources import find_textures
from render.surface import OPAQUE
from render.wavefront import ambient_maps

DEPTHS_WITH_ALPHA = (16, 32, 64, 128)  # bits a pixel


def relink_textures(source: Path) -> list[Path]:
    """Look for missing ones by name, and make those still missing grey, not purple. Returns all linked images."""
    for material, path in ambient_maps(source) if source.suffix.lower() == ".obj" else ():  # the importer skips these
        for shader in principled_nodes(bpy.data.materials.get(material)):
            if not any(getattr(link.from_node, "image", None) for link in shader.inputs["Base Color"].links):
                attach_texture(shader, path)
    images = [image for image in _used_images() if not image.packed_file]
    found = find_textures(source, [image.filepath for image in images if not _path_of(image).is_file()])
    paths = set()
    for image in images:
        if image.filepath in found:
            image.filepath = str(found[image.filepath])
        if (path := _path_of(image)).is_file():
            paths.add(path)
        else:
            paths.add(source.with_name(_file_name(image)))
            _make_grey(image)
    return sorted(paths)


def decode_textures() -> list[str]:
    """Hand Pillow those that Blender cannot read. Returns the names of any that neither can, which are made grey."""
    unreadable = set()
    for image in _used_images():
        if not image.size[0] and not _replace_by_png(image):
            unreadable.add(_file_name(image))
            _make_grey(image)
    return sorted(unreadable)


def ignore_unused_alpha(suffix: str) -> None:
    """Blender darkens a texture by an alpha that the material does not use, where other programs ignore it.

    The author of a .blend file has seen that, and may tint windows by it. There, only a texture that is faint
    nearly all over is a mistake.
    """
    for image in _used_images():
        if image.depth in DEPTHS_WITH_ALPHA and (suffix != ".blend" or _opaque_share(image) < 0.1):
            image.alpha_mode = "CHANNEL_PACKED"


def _opaque_share(image: Any) -> float:
    return float(np.mean(read_pixels(image)[::4, ::4, -1] > OPAQUE))


def attach_texture(shader: Any, path: Path) -> None:
    """As the colour of a Principled shader. The file need not be there."""
    node = shader.id_data.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new(path.name, 1, 1)
    node.image.source, node.image.filepath = "FILE", str(path)
    shader.id_data.links.new(node.outputs["Color"], shader.inputs["Base Color"])


def _used_images() -> list[Any]:
    trees = [material.node_tree for material in bpy.data.materials if material.node_tree and material.users]
    trees += bpy.data.node_groups
    used = {node.image for tree in trees for node in tree.nodes if node.type == "TEX_IMAGE" and node.image}
    return [image for image in used if image.source == "FILE"]


def _replace_by_png(image: Any) -> bool:
    png = Path(bpy.app.tempdir, f"{image.session_uid}.png")
    try:
        with Image.open(io.BytesIO(image.packed_file.data) if image.packed_file else _path_of(image)) as picture:
            picture.convert("RGBA").save(png, "PNG", compress_level=1)
    except (OSError, ValueError, SyntaxError, NotImplementedError, Image.DecompressionBombError):
        return False
    image.user_remap(bpy.data.images.load(str(png)))
    return True


def _make_grey(image: Any) -> None:
    image.source, image.generated_type, image.generated_color = "GENERATED", "BLANK", NEUTRAL


def _file_name(image: Any) -> str:
    return PureWindowsPath(image.filepath.lstrip("/")).name or image.name


def _path_of(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))
