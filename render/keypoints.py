"""A CAD model's 3D keypoints: from named empties, or from NAME.keypoints.csv beside it."""

import re
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from viewpoint.errors import SvpError
from viewpoint.formats.table import read_table
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.keypoints import tidy_name
from viewpoint.geometry.vehicles import CAR_KEYPOINTS

SUFFIX = ".keypoints.csv"
MOST_KEYPOINTS = 256
Points = dict[str, list[float]]


@dataclass(frozen=True)
class ViewKeypoints:
    """K keypoints as they lie in N views."""

    names: list[str]
    points: Floats  # (K, 3)
    pixels: Floats  # (N, K, 2)
    visible: NDArray[np.bool_]  # (N, K)

    def write(self, group: h5py.Group) -> None:
        group["names"] = self.names
        for name, values in {
            "points": self.points,
            "pixels": self.pixels.astype("f4"),
            "visible": self.visible,
        }.items():
            group.create_dataset(name, data=values, fletcher32=True)

    @classmethod
    def read(cls, group: h5py.Group) -> "ViewKeypoints":
        return cls(list(group["names"].asstr()), *(group[name][()] for name in ("points", "pixels", "visible")))


def keypoint_named_by(empty: str) -> str | None:
    """An empty marks a keypoint if it is called 'keypoint NAME', or has the name of a car's."""
    name = tidy_name(re.sub(r"\.\d{3}$", "", empty))
    return name.removeprefix("keypoint_") if name.startswith("keypoint_") or name in CAR_KEYPOINTS else None


def read_keypoint_file(cad: Path) -> Points:
    """Empty if there is no such file."""
    if not (path := cad.with_suffix(SUFFIX)).exists():
        return {}
    points: Points = {}
    for row in read_table(path, ("name", "x", "y", "z")):
        try:
            row.check_width()
            name, point = tidy_name(row.cells.get("name", "")), [row.number(axis) for axis in "xyz"]
            if not name or None in point:
                raise SvpError("a keypoint needs a name, x, y and z")
            if name in points:
                raise SvpError(f"{name} is given twice")
        except SvpError as error:
            raise SvpError(f"{row.place}: {error}") from None
        points[name] = [value for value in point if value is not None]
    return points
