"""Take faces out of the scene: those that are not the object's, and those too small to show."""

from collections.abc import Callable

import bmesh
import bpy
import numpy as np

from render.blender.scene import make_real, read_array, shown_meshes, world_vertices
from render.clutter import Marks
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats

MOST_TRIANGLES = 30_000_000
FEWEST_DECIMATED = 300


def count_triangles() -> int:
    """Raises SvpError if there are none, or too many."""
    count = sum(len(item.data.loops) - 2 * len(item.data.polygons) for item, _ in shown_meshes())
    check_triangles(count)
    if count <= 0:
        raise SvpError("it has no visible surface to render")
    return count


def check_triangles(count: int) -> None:
    if count > MOST_TRIANGLES:
        raise SvpError(f"it has {count:,} triangles or more, and the limit is {MOST_TRIANGLES:,}")


def remove_faces(find: Callable[[Floats], dict[str, Marks]]) -> list[str]:
    """`find` marks kinds of clutter among the scene's (T, 3, 3) triangles. Returns the kinds that there were."""
    parts = [
        world_vertices(item.data, matrix)[read_array(item.data.loop_triangles, "vertices", np.int32, 3)]
        for item, matrix in shown_meshes()
    ]
    if not np.isfinite(triangles := np.concatenate(parts)).all():
        raise SvpError("some of its coordinates are not numbers")
    if not (found := {kind: marks for kind, marks in find(triangles).items() if marks.any()}):
        return []
    marks = np.any(list(found.values()), axis=0)
    for item, marked in zip(make_real(), np.split(marks, np.cumsum([len(part) for part in parts])), strict=False):
        if marked.all():
            bpy.data.objects.remove(item)
        elif marked.any():
            faces = np.unique(read_array(item.data.loop_triangles, "polygon_index", np.int32, 1)[marked])
            (editable := bmesh.new()).from_mesh(item.data)
            editable.faces.ensure_lookup_table()
            bmesh.ops.delete(editable, geom=[editable.faces[index] for index in faces], context="FACES")
            editable.to_mesh(item.data)
    return list(found)


def simplify(most_triangles: int) -> bool:
    """Returns whether there were too many."""
    if (count := count_triangles()) <= 1.25 * most_triangles:
        return False
    for item in make_real():
        if (faces := len(item.data.polygons)) > FEWEST_DECIMATED:
            if len(item.data.vertices) > 1.5 * faces:  # loose faces cannot be merged
                item.modifiers.new("weld", "WELD").merge_threshold = 1e-6 * np.ptp(item.bound_box, axis=0).max()
            item.modifiers.new("decimate", "DECIMATE").ratio = max(most_triangles / count, FEWEST_DECIMATED / 2 / faces)
    return True
