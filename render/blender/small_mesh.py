"""A model cut down to a few thousand toned triangles, enough to draw its edges without Blender."""

from dataclasses import replace

import bpy
import numpy as np

from render.blender.scene import add_mesh, read_array
from render.surface import CUT_AWAY, LUMA, OPAQUE, Surface, linear_to_srgb, weld
from viewpoint.geometry.framing import centre_and_diagonal
from viewpoint.geometry.objects import Mesh

MOST_TRIANGLES = 10_000
# A face has one tone, so textured faces are divided until their windows and lights show. In diagonals.
LONGEST_TEXTURED_EDGE = 0.02


def make_small_mesh(surface: Surface, coloured: bool = False) -> Mesh:
    if len(surface.corners) > MOST_TRIANGLES:
        surface = _decimated(surface)
    _, diagonal = centre_and_diagonal(surface.positions.reshape(-1, 3))
    textured = np.array([material.textured for material in surface.materials])
    surface = surface.subdivided(np.where(textured, LONGEST_TEXTURED_EDGE * diagonal, np.inf))
    colours = surface.face_colours()
    present = colours[:, 3] >= CUT_AWAY
    tones = linear_to_srgb(colours[:, :3] @ LUMA * np.where(colours[:, 3] < OPAQUE, 0.1, 1))
    points = surface.positions[present].reshape(-1, 3)
    first, inverse = weld(points)
    # Blender's decimation lists the same faces in another order from run to run.
    faces = inverse.reshape(-1, 3)
    faces = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    order = np.lexsort((tones[present], *faces.T[::-1]))
    face_tones, face_colours = (
        np.rint(255 * values[present][order]).astype(np.uint8) for values in (tones, linear_to_srgb(colours[:, :3]))
    )
    return Mesh(points[first], faces[order], face_tones, face_colours if coloured else None)


def _decimated(surface: Surface) -> Surface:
    points = surface.positions.reshape(-1, 3)
    # Materials are not welded together, so their borders survive.
    first, inverse = weld(np.column_stack([points, surface.material_ids.repeat(3)]))
    item = add_mesh("small", points[first], inverse.reshape(-1, 3))
    item.data.uv_layers.new().uv.foreach_set("vector", surface.uvs.ravel())
    item.data.attributes.new("origin", "INT", "FACE").data.foreach_set("value", surface.material_ids.astype(np.int32))
    item.data.validate()
    item.modifiers.new("decimate", "DECIMATE").ratio = MOST_TRIANGLES / len(surface.corners)
    mesh = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    loops = read_array(mesh.loops, "vertex_index", np.int32, 1)[:, 0]
    corners = np.zeros((len(loops), 8), np.float32)
    corners[:, :3] = read_array(mesh.vertices, "co", np.float32, 3)[loops]
    corners[:, 6:] = read_array(mesh.uv_layers[0].uv, "vector", np.float32, 2)
    material_ids = read_array(mesh.attributes["origin"].data, "value", np.int32, 1)[:, 0]
    bpy.data.objects.remove(item)
    return replace(surface, corners=corners.reshape(-1, 3, 8), material_ids=material_ids)
