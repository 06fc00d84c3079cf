"""BOP's files: models_info.json, and results. Poses go from the object to the camera, in OpenCV's axes."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from viewpoint.errors import SvpError, cause_of
from viewpoint.formats.table import Row, read_table, read_text
from viewpoint.geometry.pose import Pose
from viewpoint.geometry.symmetries import Symmetries

MODELS_INFO = "models_info.json"
RESULT_FIELDS = ("scene_id", "im_id", "obj_id", "score", "R", "t", "time")
# BOP's own labels are rotations only to about this.
ROUNDING = 0.05


@dataclass(frozen=True)
class BopResult:
    scene: int
    image: int
    object: int
    score: float
    pose: Pose

    def __str__(self) -> str:
        """Its line in a results file. A time of -1 says that none was measured."""
        assert self.pose.t is not None
        rotation, translation = (" ".join(f"{x:.8g}" for x in part.ravel()) for part in (self.pose.R, self.pose.t))
        return f"{self.scene},{self.image},{self.object},{self.score:.6g},{rotation},{translation},-1"


def object_number(name: str) -> int | None:
    """Of a CAD model named like obj_000005, in any folder and with or without its suffix."""
    return int(found[1]) if (found := re.search(r"(?:^|/)obj_(\d+)(?:\.\w+)?$", name)) else None


@contextmanager
def reading_json(path: Path) -> Iterator[Any]:
    """Yields its contents. What then turns out to be missing or malformed is an SvpError that names it."""
    try:
        yield json.loads(read_text(path))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise SvpError(f"{path}: not as BOP writes it: {cause_of(error)}") from error


def stated_symmetries(model: Path) -> Symmetries | None:
    """From models_info.json beside a CAD file, if that lists it by its number or its name."""
    if not (path := model.with_name(MODELS_INFO)).is_file():
        return None
    with reading_json(path) as listed:
        entry = listed.get(str(object_number(model.stem)), listed.get(model.stem))
        return None if entry is None else parse_symmetries(entry)


def parse_symmetries(entry: dict[str, Any]) -> Symmetries:
    discrete = [np.array(matrix, float).reshape(4, 4) for matrix in entry.get("symmetries_discrete", ())]
    axes = [
        np.array([item["axis"], item["offset"]], float).reshape(6) for item in entry.get("symmetries_continuous", ())
    ]
    for matrix in discrete:
        parse_pose(matrix[:3, :3], matrix[:3, 3])
    if not all(np.isfinite(axis).all() and axis[:3].any() for axis in axes):
        raise ValueError("an axis of symmetry has no direction")
    return Symmetries(tuple(tuple(matrix.ravel()) for matrix in discrete), tuple(map(tuple, axes)))


def parse_pose(rotation: Any, translation: Any) -> Pose:
    """With the nearest true rotation. Raises ValueError."""
    rotation, translation = np.array(rotation, float).reshape(3, 3), np.array(translation, float).reshape(3)
    if not (np.allclose(rotation @ rotation.T, np.eye(3), atol=ROUNDING) and np.linalg.det(rotation) > 0):
        raise ValueError("a matrix is not a rotation")
    if not np.isfinite(translation).all():
        raise ValueError("a translation is not a number")
    left, _, right = np.linalg.svd(rotation)
    return Pose(left @ right, translation)


def read_results(path: Path) -> list[BopResult]:
    return list(map(_result, read_table(path, [name.lower() for name in RESULT_FIELDS[:-1]])))


def _result(row: Row) -> BopResult:
    cells = row.cells
    try:
        scene, image, number = (int(cells[name]) for name in RESULT_FIELDS[:3])
        return BopResult(
            scene, image, number, row.number("score") or 0, parse_pose(cells["r"].split(), cells["t"].split())
        )
    except (ValueError, KeyError, SvpError) as error:
        raise SvpError(f"{row.place}: not a BOP result: {cause_of(error)}") from error
