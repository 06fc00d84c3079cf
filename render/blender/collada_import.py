"""Put a Collada file's scene into Blender's, which has no importer for it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import bpy
import collada
import numpy as np
from collada.common import DaeBrokenRefError, DaeUnsupportedError

from render.blender.exact_axes import file_to_blender
from render.blender.materials import principled_nodes
from render.blender.polygon_import import polygon_mesh
from render.blender.pruning import check_triangles
from render.blender.textures import attach_texture
from render.surface import LUMA, unit
from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.angles import Floats

type Matrix = Floats  # (4, 4)


def import_collada(path: Path) -> None:
    to_blender, scene_objects = np.eye(4), bpy.context.scene.collection.objects
    to_blender[:3, :3], material_of = file_to_blender(path), cache(lambda stored: _material(stored, path.parent))
    try:
        document = collada.Collada(str(path), ignore=[DaeUnsupportedError, DaeBrokenRefError])
        parts, triangles = [], 0
        for part in _parts((document.scene or document.scenes[0]).nodes, to_blender, ""):
            parts.append(part)
            check_triangles(triangles := triangles + (len(part[2]) if part[2] else 1))
        for name, matrix, primitive, material in parts:
            mesh = _mesh(name, primitive, matrix[:3, :3]) if primitive else None
            if mesh and material:
                mesh.materials.append(material_of(material))
            scene_objects.link(item := bpy.data.objects.new(name, mesh))
            item.location = matrix[:3, 3]
    except SvpError:
        raise
    except Exception as error:  # the library lets many kinds through from a damaged file
        raise SvpError(f"the Collada importer cannot read it: {cause_of(error)}") from error


def _parts(nodes: list[Any], matrix: Matrix, name: str) -> Iterator[tuple[str, Matrix, Any, Any]]:
    """Each set of polygons, with its node's name, its place and its material. An empty node may mark a keypoint."""
    for node in nodes:
        match node:
            case collada.scene.Node():
                label = node.xmlnode.get("name") or node.xmlnode.get("id") or name
                yield from _parts(node.children, matrix @ node.matrix, label)
                if not node.children:
                    yield label, matrix @ node.matrix, None, None
            case collada.scene.GeometryNode(geometry=geometry):
                yield from _primitives(geometry, node, matrix, name)
            case collada.scene.ControllerNode(controller=collada.controller.Skin() as skin):
                yield from _primitives(skin.geometry, node, matrix @ skin.bind_shape_matrix, name)
            case collada.scene.ControllerNode(controller=morph):
                yield from _primitives(morph.source_geometry, node, matrix, name)


def _primitives(geometry: Any, node: Any, matrix: Matrix, name: str) -> Iterator[tuple[str, Matrix, Any, Any]]:
    materials = {binding.symbol: binding.target for binding in node.materials}
    for primitive in geometry.primitives:
        if len(primitive) and not isinstance(primitive, collada.lineset.LineSet):
            yield name, matrix, primitive, materials.get(primitive.material)


def _mesh(name: str, primitive: Any, transform: Floats) -> Any:
    """Transformed, as a Blender object cannot hold a shear."""
    index, sizes = primitive.index.reshape(-1, primitive.nindices), getattr(primitive, "vcounts", None)
    sizes = np.full(len(index) // 3, 3) if sizes is None else np.array(sizes)
    index, sizes = index[np.repeat(sizes >= 3, sizes)], sizes[sizes >= 3]
    if np.linalg.det(transform) < 0:  # a mirror image turns every face inside out
        index, sizes = index[::-1], sizes[::-1]

    def at_corners(semantic: str) -> Floats | None:
        return next((source.data[index[:, at]] for at, *_, source in primitive.sources.get(semantic, ())), None)

    used, corners = np.unique(index[:, primitive.sources["VERTEX"][0][0]], return_inverse=True)
    mesh = polygon_mesh(name, primitive.vertex[used] @ transform.T, corners, sizes)
    if (uvs := at_corners("TEXCOORD")) is not None:
        mesh.uv_layers.new().uv.foreach_set("vector", uvs[:, :2].astype(np.float32).ravel())
    if (colours := at_corners("COLOR")) is not None:
        opaque = np.c_[colours[:, :3], np.ones(len(colours))]
        mesh.color_attributes.new("colours", "BYTE_COLOR", "CORNER").data.foreach_set("color_srgb", opaque.ravel())
    normals = at_corners("NORMAL")
    # Blender may crash on a polygon that uses a vertex twice, and mending those changes the corners.
    if normals is not None and not mesh.validate():
        mesh.shade_smooth()
        mesh.normals_split_custom_set(unit(normals @ np.linalg.pinv(transform)))
    return mesh


def _material(stored: Any, folder: Path) -> Any:
    material, effect = bpy.data.materials.new(stored.name or stored.id), stored.effect
    [shader], colour = principled_nodes(material), effect.diffuse or effect.emission
    if isinstance(colour, collada.material.Map):
        attach_texture(shader, folder / unquote(colour.sampler.surface.image.path.strip()).removeprefix("file://"))
        if isinstance(effect.transparent, collada.material.Map):
            texture = shader.inputs["Base Color"].links[0].from_node
            material.node_tree.links.new(texture.outputs["Alpha"], shader.inputs["Alpha"])
    elif isinstance(colour, tuple):
        shader.inputs["Base Color"].default_value = (*colour[:3], 1)
    if isinstance(effect.transparent, tuple):
        filtered, inverted = np.array(effect.transparent), effect.opaque_mode == collada.material.OPAQUE_MODE.RGB_ZERO
        opacity = 1 - filtered[:3] @ LUMA * effect.transparency if inverted else filtered[3] * effect.transparency
        shader.inputs["Alpha"].default_value = np.clip(opacity, 0, 1)
    return material
