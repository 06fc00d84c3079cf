"""Any other material (groups, mixed shaders, procedural textures, vertex colours), baked to textures by Cycles.

Each shader node is swapped for one that emits its colour, and then its finish. Mix nodes blend those as they would
blend the shaders, so the graph never has to be understood.
"""

from typing import Any

import bpy
import cv2
import numpy as np
from mathutils import Matrix

from render.blender.materials import GLASS_OPACITY, GLASS_TINT, NEUTRAL, is_plain, read_pixels
from render.blender.scene import make_real, read_array, render_uvs, shown_meshes
from render.surface import Material
from viewpoint.geometry.angles import Floats

TEXELS_A_DIAGONAL = 500
TEXTURE_LIMITS = (32, 1024)
METALS = {"BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC"}
GLASSES = {"BSDF_GLASS", "BSDF_REFRACTION"}
TYPICAL_VIEW: dict[str, dict[str, float]] = {
    "FRESNEL": {"Fac": 0.06, "Factor": 0.06},
    "LAYER_WEIGHT": {"Fresnel": 0.1, "Facing": 0.3},
    "LIGHT_PATH": {"Is Camera Ray": 1},
}


def bake_materials() -> dict[Any, Material]:
    """Textures for the materials that are not plain. If there are any, the scene is rebuilt round them."""
    shown = {slot.material.original for item, _ in shown_meshes() for slot in item.material_slots if slot.material}
    if all(map(is_plain, shown)):
        return {}
    mesh = _join_everything().data
    slots = read_array(mesh.polygons, "material_index", np.int32, 1)[:, 0]
    areas = np.bincount(slots, read_array(mesh.polygons, "area", np.float32, 1)[:, 0], len(mesh.materials))
    texels = np.sqrt(areas) / bpy.context.object.dimensions.length * TEXELS_A_DIAGONAL
    sizes = {
        slot: int(np.clip(texels[slot], *TEXTURE_LIMITS))
        for slot, material in enumerate(mesh.materials)
        if areas[slot] and not is_plain(material)
    }
    if not sizes:
        return {}
    _unwrap(list(sizes))
    targets = {mesh.materials[slot]: _add_target(mesh.materials[slot], size) for slot, size in sizes.items()}
    trees = [material.node_tree for material in targets] + list(bpy.data.node_groups)
    for tree in trees:
        _fix_the_view(tree)
    swaps = [
        _swap_for_emission(tree, node)
        for tree in trees
        for node in list(tree.nodes)
        if node.type.startswith("BSDF_") or node.type in {"EMISSION", "SUBSURFACE_SCATTERING"}
    ]
    # Without a target of their own, plain materials would have their image baked over.
    for material in set(filter(None, mesh.materials)) - set(targets):
        if material.node_tree:
            _add_target(material, 1)
    colours, finishes = (_bake(targets, swaps, layer) for layer in range(2))

    baked_loops = np.isin(slots, list(sizes)).repeat(read_array(mesh.polygons, "loop_total", np.int32, 1)[:, 0])
    uvs = np.where(
        baked_loops[:, None], read_array(mesh.uv_layers.active.uv, "vector", np.float32, 2), render_uvs(mesh)
    )
    mesh.uv_layers["shown"].uv.foreach_set("vector", uvs.ravel())
    mesh.update()
    return {key: _to_material(colours[key], finishes[key]) for key in targets}


def _join_everything() -> Any:
    """Replace the scene with one selected object, so that one unwrap and one bake serve it all."""
    parts = make_real()
    bpy.ops.object.select_all(action="DESELECT")
    for item in parts:
        mesh = item.data
        uvs = render_uvs(mesh)
        layer = mesh.uv_layers.new(name="shown")  # joining goes by name
        layer.uv.foreach_set("vector", uvs.ravel())
        layer.active_render = True
        mesh.transform(item.matrix_world)
        item.matrix_world = Matrix()
        if not mesh.materials:
            mesh.materials.append(None)
        item.select_set(True)
        bpy.context.view_layer.objects.active = item
    bpy.ops.object.join()
    bpy.context.view_layer.update()
    return bpy.context.object


def _unwrap(slots: list[int]) -> None:
    """Spread each slot's faces over the whole of a new, active UV layer."""
    item = bpy.context.object
    item.data.uv_layers.active = item.data.uv_layers.new(name="baked")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.reveal()
    bpy.ops.mesh.select_mode(type="FACE")
    for slot in slots:
        bpy.ops.mesh.select_all(action="DESELECT")
        item.active_material_index = slot
        bpy.ops.object.material_slot_select()
        bpy.ops.uv.smart_project(island_margin=0.003, correct_aspect=False)
    bpy.ops.object.mode_set(mode="OBJECT")


def _add_target(material: Any, size: int) -> Any:
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("baked", size, size, alpha=True, float_buffer=True)
    material.node_tree.nodes.active = node
    return node.image


def _fix_the_view(tree: Any) -> None:
    """A bake has no viewer, so what depends on one is given a typical value. The raster engine adds the sheen."""
    for link in list(tree.links):
        if (outputs := TYPICAL_VIEW.get(link.from_node.type)) is not None:
            (constant := tree.nodes.new("ShaderNodeValue")).outputs[0].default_value = outputs.get(
                link.from_socket.name, 0
            )
            tree.links.new(constant.outputs[0], link.to_socket)


def _swap_for_emission(tree: Any, shader: Any) -> tuple[Any, Any, Any]:
    """Returns the new node's colour input, and the outputs for the colour and the finish, both times opacity."""

    def node(kind: str, *inputs: Any, **settings: Any) -> Any:
        new = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(new, name, value)
        for socket, value in zip(new.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = (value,) * 3 if socket.type == "VECTOR" and np.isscalar(value) else value
        return new.outputs[0]

    def given(*names: str, otherwise: Any) -> Any:
        socket = next((shader.inputs[name] for name in names if name in shader.inputs), None)
        if socket is None or socket.is_linked:
            return socket.links[0].from_socket if socket else otherwise
        return socket.default_value[:3] if socket.type == "RGBA" else socket.default_value

    clear = given("Transmission Weight", otherwise=float(shader.type in GLASSES))
    opacity, tint = (node("Math", clear, end - 1, 1, operation="MULTIPLY_ADD") for end in (GLASS_OPACITY, GLASS_TINT))
    colour = node("VectorMath", given("Base Color", "Color", otherwise=NEUTRAL[:3]), tint, operation="MULTIPLY")
    roughness = 1.0 if shader.type == "BSDF_DIFFUSE" else given("Roughness", otherwise=1.0)
    finish = node("CombineXYZ", roughness, given("Metallic", otherwise=float(shader.type in METALS)), 1)
    alpha = given("Alpha", otherwise=float(shader.type != "BSDF_TRANSPARENT"))
    emission = node("Emission", (0, 0, 0, 1), node("Math", alpha, opacity, operation="MULTIPLY"))
    for target in [link.to_socket for link in shader.outputs[0].links]:
        tree.links.new(emission, target)
    return emission.node.inputs["Color"], colour, finish


def _bake(targets: dict[Any, Any], swaps: list[tuple[Any, Any, Any]], layer: int) -> dict[Any, Floats]:
    for socket, *sources in swaps:
        socket.id_data.links.new(sources[layer], socket)
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 10, False
    for material, image in targets.items():
        material.cycles.emission_sampling = "NONE"
        image.pixels.foreach_set(np.zeros(len(image.pixels), np.float32))
    bpy.ops.object.bake(type="EMIT", margin=0, use_clear=False)
    return {material: _spread(read_pixels(image)) for material, image in targets.items()}


def _spread(pixels: Floats) -> Floats:
    """Fill each unbaked texel from the nearest baked one: a face can be smaller than a texel."""
    unbaked = pixels[..., 3] == 0
    if unbaked.all():
        return np.array([[(0.5, 0.5, 1)]], np.float32)
    _, nearest = cv2.distanceTransformWithLabels(
        unbaked.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return pixels[~unbaked, :3][nearest - 1]


def _to_material(colour: Floats, finish: Floats) -> Material:
    opacity = finish[..., 2:]
    divisor = np.maximum(opacity, 1e-3)
    return Material(np.dstack([colour / divisor, opacity]).clip(0, 1), (finish[..., :2] / divisor).clip(0, 1))
