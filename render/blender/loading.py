"""From a CAD file as it was downloaded to a scene that holds the object alone."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from mathutils import Matrix

from render.blender.exact_axes import restore_own_axes
from render.blender.importers import companions, import_file
from render.blender.keypoints import read_empties
from render.blender.origin import check_precision, scene_is_far, shift_objects
from render.blender.pruning import count_triangles, remove_faces
from render.blender.repairs import repair_materials
from render.blender.scene import add_root
from render.blender.stand_ins import remove_stand_ins
from render.blender.textures import decode_textures, ignore_unused_alpha, relink_textures
from render.blender.twins import resolve_twins
from render.clutter import find_aerial, find_clutter
from render.keypoints import Points
from render.orientation import Orientation
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.objects import ObjectSpec


@dataclass(frozen=True)
class Loaded:
    linked: list[Path]  # present or not
    unreadable: list[str]  # textures
    origin: Floats  # the point of the file that lies at the scene's origin
    keypoints: Points
    removed: list[str]


def load_model(source: Path, spec: ObjectSpec) -> Loaded:
    source = source.resolve()
    origin, suffix = import_file(source), source.suffix.lower()
    removed = ["its collision hull or coarser levels of detail"] if not spec.exact and remove_stand_ins() else []
    count_triangles()
    if scene_is_far():
        origin = origin + shift_objects()
    if spec.exact:
        origin = restore_own_axes(source) @ origin
    linked, keypoints = companions(source) + relink_textures(source), read_empties()
    unreadable = decode_textures()
    ignore_unused_alpha(suffix)
    removed += remove_faces(lambda triangles: {} if spec.exact else find_clutter(triangles, spec))
    check_precision()
    resolve_twins()
    if suffix in {".obj", ".off", ".ply"}:  # not before, as it drops one of two twins at random
        for mesh in bpy.data.meshes:
            mesh.validate()
    repair_materials(suffix)
    return Loaded(linked, unreadable, origin, keypoints, removed)


def stand_upright(orientation: Orientation, spec: ObjectSpec) -> None:
    add_root().matrix_world = Matrix(orientation.matrix).to_4x4()
    remove_faces(lambda triangles: {"its aerial": find_aerial(triangles, spec)})
