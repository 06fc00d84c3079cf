"""Put the polygons of an OFF or PLY file into the scene."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from render.blender.materials import principled_nodes
from render.blender.origin import far_origin
from render.blender.textures import attach_texture
from render.polygons import read_polygons
from viewpoint.geometry.angles import Floats


def import_polygons(path: Path) -> Floats:
    """Returns the point of the file that now lies at the origin."""
    polygons = read_polygons(path)
    origin = far_origin(polygons.vertices)
    mesh = polygon_mesh(path.stem, polygons.vertices - origin, polygons.corners, polygons.sizes)
    if polygons.textures and polygons.uvs is not None:
        mesh.uv_layers.new().uv.foreach_set("vector", polygons.uvs.astype(np.float32).ravel())
        for name in polygons.textures:
            mesh.materials.append(material := bpy.data.materials.new(name))
            attach_texture(principled_nodes(material)[0], path.parent / name)
        if polygons.texture_ids is not None:
            mesh.polygons.foreach_set("material_index", polygons.texture_ids.astype(np.int32))
    elif polygons.colours is not None:
        colours = np.c_[polygons.colours, np.ones(len(polygons.colours))]
        mesh.color_attributes.new("colours", "BYTE_COLOR", "CORNER").data.foreach_set("color_srgb", colours.ravel())
    bpy.context.scene.collection.objects.link(bpy.data.objects.new(path.stem, mesh))
    return origin


def polygon_mesh(name: str, vertices: Floats, corners: np.ndarray, sizes: np.ndarray) -> Any:
    """`corners` holds the polygons' vertex numbers one after another, and `sizes` how many each has."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", vertices.ravel())
    mesh.loops.add(len(corners))
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.add(len(sizes))
    mesh.polygons.foreach_set("loop_start", sizes.cumsum() - sizes)
    mesh.update(calc_edges=True)
    return mesh
