"""Bring a model in map coordinates to the origin. Blender's single precision would shred it where it stands."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from render.blender.scene import shown_meshes, world_vertices
from viewpoint.errors import SvpError
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.framing import centre_and_diagonal

# In sizes of the model: how far from the origin is far, and the coarsest step in a coordinate that does not show.
FAR, COARSEST_STEP = 1000, 0.002
VERTEX_LINE = re.compile(rb"(?m)^([ \t]*v(?:ertex)?)[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)")


def far_origin(points: Floats) -> Floats:
    """A point among the (N, 3) points if they lie far out, else zero. Strays make no difference."""
    low, middle, high = np.percentile(points[:: 1 + len(points) // 5000], (25, 50, 75), axis=0)
    return middle if np.abs(middle).max() > FAR * np.linalg.norm(high - low) else np.zeros(3)


def scene_is_far() -> bool:
    parts = [
        world_vertices(item.data, matrix)[:: 1 + len(item.data.vertices) // 100] for item, matrix in shown_meshes()
    ]
    return bool(parts) and bool(far_origin(np.concatenate(parts).astype(float)).any())


def write_shifted_copy(path: Path, libraries: Sequence[Path]) -> tuple[Path, Floats]:
    """Of an OBJ with its material libraries, or of an STL in text. Also returns the shift, in the file's axes."""
    text, copy = path.read_bytes(), Path(bpy.app.tempdir).resolve() / path.name
    try:
        points = np.array([line[1:] for line in VERTEX_LINE.findall(text)], float)
    except ValueError:
        raise SvpError("some of its coordinates are not numbers") from None
    if not len(points):
        return path, np.zeros(3)
    origin = np.median(points, axis=0)
    shifted = iter((points - origin).tolist())
    text = VERTEX_LINE.sub(lambda line: b"%s %r %r %r" % (line[1], *next(shifted)), text)
    header = b"".join(b"mtllib %s\n" % os.fsencode(os.path.relpath(library, copy.parent)) for library in libraries)
    copy.write_bytes(header + re.sub(rb"(?m)^mtllib .*", b"", text))
    return copy, origin


def shift_objects() -> Floats:
    """Take back the translation that puts the objects far out, and return it. Their children keep their precision."""
    locations = {item: np.array(item.matrix_world.translation) for item in bpy.context.scene.objects}
    distances = [(np.abs(world_vertices(item.data, at)[0]).max(), at.translation.length) for item, at in shown_meshes()]
    half_way = np.median([vertex for vertex, _ in distances]) / 2
    far = [item for item, location in locations.items() if np.abs(location).max() > half_way]
    carriers = [item for item in far if item.parent not in far]
    if not carriers or any(location < half_way < vertex for vertex, location in distances):  # its vertices are far
        return np.zeros(3)
    origin = locations[carriers[0]]
    for item in carriers:
        matrix = item.matrix_world.copy()
        matrix.translation = Vector(locations[item] - origin)
        item.matrix_world = matrix
    if any((locations[item] != origin).any() for item in carriers):  # each has been rounded differently
        check_precision(origin)
    return origin


def check_precision(origin: Floats | float = 0) -> None:
    """Raises SvpError if the model's coordinates, with `origin` added, are too coarse for its size."""
    points = np.concatenate([world_vertices(item.data, matrix) for item, matrix in shown_meshes()])
    if np.spacing(np.float32(np.abs(points + origin).max())) > COARSEST_STEP * centre_and_diagonal(points)[1]:
        raise SvpError("it lies so far from its origin that its shape is lost; move it there, or export it as OBJ")
