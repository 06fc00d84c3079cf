"""Give a model the textures that it asks for."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import bpy

from render.blender.materials import NEUTRAL, principled_nodes
from render.sources import find_textures


def relink_textures(source: Path) -> list[Path]:
    """Look for missing ones by name, and make those still missing grey, not purple. Returns all linked images."""
    if source.suffix.lower() == ".dae":
        _restore_collada_textures(source)
    trees = [material.node_tree for material in bpy.data.materials if material.node_tree and material.users]
    trees += bpy.data.node_groups
    used = {node.image for tree in trees for node in tree.nodes if node.type == "TEX_IMAGE" and node.image}
    images = [image for image in used if image.source == "FILE" and not image.packed_file]
    found = find_textures(source, [image.filepath for image in images if not _path_of(image).is_file()])
    paths = set()
    for image in images:
        if image.filepath in found:
            image.filepath = str(found[image.filepath])
        if (path := _path_of(image)).is_file():
            paths.add(path)
        else:
            paths.add(source.with_name(image.filepath.replace("\\", "/").rpartition("/")[2] or image.name))
            image.source, image.generated_color = "GENERATED", NEUTRAL
    return sorted(paths)


def _path_of(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def _restore_collada_textures(source: Path) -> None:
    """Blender's importer drops a texture that is not where the file says."""
    root = ElementTree.parse(source).getroot()
    files = {image.get("id"): "".join(image.itertext()).strip() for image in root.iterfind(".//{*}image")}
    effects = {f"#{effect.get('id')}": effect for effect in root.iterfind(".//{*}effect")}
    for entry in root.iterfind(".//{*}material/{*}instance_effect/.."):
        material = bpy.data.materials.get(entry.get("name") or entry.get("id"))
        effect = effects.get(entry.findall("{*}instance_effect")[0].get("url", ""))
        if material is None or effect is None or (texture := effect.find(".//{*}diffuse/{*}texture")) is None:
            continue
        # A texture names a sampler, which names a surface, which names an image.
        steps = {step.get("sid"): "".join(step.itertext()).split() for step in effect.iterfind(".//{*}newparam")}
        name = texture.get("texture", "")
        for _ in range(2):
            name = (steps.get(name) or [name])[0]
        for shader in principled_nodes(material) if name in files else ():
            if not any(getattr(link.from_node, "image", None) for link in shader.inputs["Base Color"].links):
                node = material.node_tree.nodes.new("ShaderNodeTexImage")
                node.image = bpy.data.images.new(name, 1, 1)
                node.image.source, node.image.filepath = "FILE", str(source.parent / files[name])
                material.node_tree.links.new(node.outputs["Color"], shader.inputs["Base Color"])
