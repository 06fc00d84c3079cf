"""From a CAD file as it was downloaded to a scene that holds the object alone."""

from dataclasses import dataclass
from pathlib import Path

from mathutils import Matrix

from render.blender.importers import companions, import_file
from render.blender.keypoints import read_empties
from render.blender.pruning import remove_faces
from render.blender.repairs import repair_materials
from render.blender.scene import add_root
from render.blender.textures import relink_textures
from render.clutter import find_aerial, find_props
from render.keypoints import Points
from render.orientation import Orientation
from viewpoint.geometry.objects import ObjectSpec


@dataclass(frozen=True)
class Loaded:
    linked: list[Path]  # present or not
    keypoints: Points
    had_props: bool


def load_model(source: Path, spec: ObjectSpec) -> Loaded:
    import_file(source := source.resolve())
    linked, keypoints = companions(source) + relink_textures(source), read_empties()
    repair_materials(source.suffix.lower())
    return Loaded(linked, keypoints, remove_faces(lambda triangles: find_props(triangles, spec)))


def stand_upright(orientation: Orientation, spec: ObjectSpec) -> None:
    add_root().matrix_world = Matrix(orientation.matrix).to_4x4()
    remove_faces(lambda triangles: find_aerial(triangles, spec))
