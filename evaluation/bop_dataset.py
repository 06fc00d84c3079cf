"""A dataset of BOP's, as it is distributed: its objects, and their poses in its test photos."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from render.polygons import read_polygons
from viewpoint.errors import SvpError
from viewpoint.formats.bop import MODELS_INFO, parse_pose, parse_symmetries, reading_json
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.symmetries import Symmetries

# BOP scores with the first. T-LESS has no plain `models`.
MODEL_FOLDERS = ("models_eval", "models", "models_cad")
TARGETS = "test_targets_bop19.json"
LEAST_VISIBLE = 0.1  # where the targets are not listed


class BopObject(NamedTuple):
    vertices: Floats
    diameter: float
    symmetries: Symmetries


@dataclass(frozen=True, eq=False)
class Instance:
    scene: int
    image: int
    object: int
    photo: Path
    camera: Camera
    pose: Pose
    box: Box  # of the part that shows
    visible: float  # its share


@dataclass(frozen=True)
class BopDataset:
    objects: dict[int, BopObject]
    instances: list[Instance]


def find_models(root: Path) -> Path | None:
    """None unless it is laid out as BOP's."""
    return next((root / name for name in MODEL_FOLDERS if (root / name / MODELS_INFO).is_file()), None)


def read_bop(root: Path, split: str | None = None) -> BopDataset:
    """`split` is a folder of scenes: by default the first whose name starts with test."""
    scenes = sorted(path.parent for path in root.glob(f"{split or 'test*'}/[0-9]*/scene_gt.json"))
    if not scenes or not (models := find_models(root)):
        raise SvpError(f"{root}: has no labelled scenes in {split or 'test'}; --split names another folder")
    instances = [item for scene in scenes if scene.parent == scenes[0].parent for item in _read_scene(scene)]
    if scenes[0].parent.name.startswith("test") and (root / TARGETS).is_file():
        instances = _targets(instances, root / TARGETS)
    else:
        instances = [item for item in instances if item.visible >= LEAST_VISIBLE]
    with reading_json(models / MODELS_INFO) as listed:
        entries = {number: listed[str(number)] for number in sorted({item.object for item in instances})}
        facts = {number: (float(entry["diameter"]), parse_symmetries(entry)) for number, entry in entries.items()}
    objects = {number: BopObject(_vertices(models / f"obj_{number:06}.ply"), *facts[number]) for number in facts}
    return BopDataset(objects, instances)


def _read_scene(folder: Path) -> Iterator[Instance]:
    photos = {path.stem: path for kind in ("gray", "rgb") for path in folder.glob(f"{kind}/*")}
    with reading_json(folder / "scene_camera.json") as listed:
        cameras = {image: _camera(entry["cam_K"]) for image, entry in listed.items()}
    with reading_json(folder / "scene_gt_info.json") as listed:
        parts = {
            image: [(_box(*entry["bbox_visib"]), float(entry["visib_fract"])) for entry in entries]
            for image, entries in listed.items()
        }
    with reading_json(folder / "scene_gt.json") as listed:
        for image, entries in listed.items():
            photo = photos.get(name := f"{int(image):06}", folder / "rgb" / f"{name}.png")
            for entry, part in zip(entries, parts[image], strict=True):
                pose = parse_pose(entry["cam_R_m2c"], entry["cam_t_m2c"])
                yield Instance(int(folder.name), int(image), int(entry["obj_id"]), photo, cameras[image], pose, *part)


def _targets(instances: list[Instance], path: Path) -> list[Instance]:
    """Of an object that is in a photo several times, so many of the most visible count."""
    with reading_json(path) as listed:
        left = {(entry["scene_id"], entry["im_id"], entry["obj_id"]): int(entry["inst_count"]) for entry in listed}
    chosen = set()
    for item in sorted(instances, key=lambda item: -item.visible):
        if left.get(key := (item.scene, item.image, item.object), 0) > 0:
            left[key] -= 1
            chosen.add(item)
    return [item for item in instances if item in chosen]


def _camera(matrix: list[float]) -> Camera:
    """BOP counts from the centres of pixels, and we from their corners."""
    (fx, _, cx), (_, fy, cy), _ = np.reshape(matrix, (3, 3)).astype(float).tolist()
    return Camera(fx, fy, cx + 0.5, cy + 0.5)


def _box(x: float, y: float, width: float, height: float) -> Box:
    """Its sides run from the first pixel to the last."""
    return Box(x, y, x + width + 1, y + height + 1)


def _vertices(path: Path) -> Floats:
    try:
        return read_polygons(path).vertices
    except SvpError as error:
        raise SvpError(f"{path}: {error}") from error
