"""Put right what exporters and importers get wrong about materials."""

from typing import Any

import bpy
import numpy as np

from render.blender.materials import principled_nodes
from render.blender.scene import read_array

# Formats from before physically based materials. Importers guess at their metalness and transmission.
OLD_FORMATS = {".obj", ".fbx", ".dae"}
BARE_FORMATS = {".stl", ".ply", ".off"}
SHARP_EDGE = np.radians(35)


def repair_materials(suffix: str) -> None:
    if suffix in BARE_FORMATS:
        for mesh in bpy.data.meshes:
            mesh.shade_smooth()
            mesh.set_sharp_from_angle(angle=SHARP_EDGE)
    # In a .blend file that has been given materials, vertex colours that none of them shows are masks.
    authored = suffix == ".blend" and sum(bool(material.users) for material in bpy.data.materials) > 1
    for mesh in bpy.data.meshes:
        if mesh.color_attributes and not (authored and any(mesh.materials)):
            _show_vertex_colours(mesh)
    for tree in (*(material.node_tree for material in bpy.data.materials if material.node_tree), *bpy.data.node_groups):
        for node in list(tree.nodes):
            if node.type == "EMISSION":
                _swap_for_diffuse(tree, node)
            elif node.type == "BSDF_PRINCIPLED":
                _put_out(tree, node.inputs)
                if suffix in OLD_FORMATS:
                    _drop_guesses(tree, node.inputs)


def _drop_guesses(tree: Any, inputs: Any) -> None:
    """In these formats real glass has an opacity below 1, and `Tf 1 1 1` or a reflection map means nothing."""
    for name, value in (("Metallic", 0), ("Transmission Weight", 0), ("Specular IOR Level", 0.5), ("IOR", 1.5)):
        _set(tree, inputs[name], value)
    if not inputs["Alpha"].is_linked and inputs["Alpha"].default_value == 0:  # exporters disagree on which end is clear
        inputs["Alpha"].default_value = 1


def _put_out(tree: Any, inputs: Any) -> None:
    """Paint that glows hides the shape. If the glow is all the colour that there is, it becomes the paint."""
    glow, base = inputs["Emission Color"], inputs["Base Color"]
    if inputs["Emission Strength"].default_value and not base.is_linked and max(base.default_value[:3]) < 0.01:
        _copy(tree, glow, base)
    _set(tree, inputs["Emission Strength"], 0)


def _swap_for_diffuse(tree: Any, emission: Any) -> None:
    diffuse = tree.nodes.new("ShaderNodeBsdfDiffuse")
    _copy(tree, emission.inputs["Color"], diffuse.inputs["Color"])
    for target in [link.to_socket for link in emission.outputs[0].links]:
        tree.links.new(diffuse.outputs[0], target)
    tree.nodes.remove(emission)


def _show_vertex_colours(mesh: Any) -> None:
    """Where there is no material, or one that is a plain white or grey."""
    layer = mesh.color_attributes[0]
    colours = read_array(layer.data, "color", np.float32, 4)[:, :3]
    blank = not len(colours) or colours.min() == colours.max()
    if not mesh.materials:
        mesh.materials.append(None)
    for slot, material in enumerate(mesh.materials):
        if material is None or (not blank and _is_colourless(material)):
            mesh.materials[slot] = coloured = material.copy() if material else bpy.data.materials.new("vertex colours")
            node = coloured.node_tree.nodes.new("ShaderNodeVertexColor")
            node.layer_name = layer.name
            coloured.node_tree.links.new(node.outputs["Color"], principled_nodes(coloured)[0].inputs["Base Color"])


def _is_colourless(material: Any) -> bool:
    if len(shaders := principled_nodes(material)) != 1 or shaders[0].inputs["Base Color"].is_linked:
        return False
    colour = shaders[0].inputs["Base Color"].default_value[:3]
    return bool(min(colour) > 0.2 and np.ptp(colour) < 0.05)


def _set(tree: Any, socket: Any, value: float) -> None:
    for link in socket.links:
        tree.links.remove(link)
    socket.default_value = value


def _copy(tree: Any, source: Any, target: Any) -> None:
    target.default_value = np.clip(source.default_value, 0, 1)
    if source.is_linked:
        tree.links.new(source.links[0].from_socket, target)
