"""Makes the benchmarks' CAD files. It imports Blender, so it runs alone: python -m benchmarks.blend_files < jobs.json

A job is a source, a target, a 3 x 3 turn, and a number of triangles to subdivide to, or 0.
"""

import json
import sys

import bpy
from mathutils import Matrix


def subdivide(triangles: int) -> None:
    """Evenly, the largest parts first, until the count is reached."""
    meshes = sorted(
        (item for item in bpy.data.objects if item.type == "MESH"), key=lambda item: -len(item.data.polygons)
    )

    def count() -> int:
        return sum(len(item.data.loop_triangles) for item in meshes)

    while count() < triangles:
        for item in meshes:
            if count() + 3 * len(item.data.loop_triangles) < 1.02 * triangles or item == meshes[-1]:
                item.modifiers.new("finer", "SUBSURF").subdivision_type = "SIMPLE"
                item.data = bpy.data.meshes.new_from_object(item.evaluated_get(bpy.context.evaluated_depsgraph_get()))
                item.modifiers.clear()
    print(f"{count():,} triangles", file=sys.stderr)


if __name__ == "__main__":
    for source, target, turn, triangles in json.load(sys.stdin):
        bpy.ops.wm.open_mainfile(filepath=source)
        for item in bpy.data.objects:
            if item.parent is None:
                item.matrix_world = Matrix(turn).to_4x4() @ item.matrix_world
        if triangles:
            subdivide(triangles)
        bpy.ops.wm.save_as_mainfile(filepath=target, copy=True)
