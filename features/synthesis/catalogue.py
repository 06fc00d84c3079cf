"""The rendered views that scenes are made from, read one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from features.categories import folder_of
from features.synthesis.textures import Size
from render.shard import Shard
from viewpoint.geometry.angles import Floats, angle_error, viewpoint_to_rotation
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.framing import project
from viewpoint.geometry.keypoints import mirrored_name
from viewpoint.geometry.objects import ObjectSpec
from viewpoint.geometry.pose import FLIP_YZ

# Views are compared with a bounded draw from the catalogue, so that a choice costs the same at any size.
CANDIDATES = 400
UNIT_CUBE = np.array(list(product((0.0, 1.0), repeat=3)))


@dataclass(frozen=True)
class View:
    """A render that can be mirrored and moved, with all that is known about it."""

    cad: str
    spec: ObjectSpec
    azimuth: float
    elevation: float
    pixels: Pixels  # (H, W, 4), over black, with the mask last
    box: Box
    projection: Floats  # (3, 4), from the object's box as the unit cube
    keypoints: Floats  # (K, 3): x, y, and 1 where visible; NaN where unknown
    extents: Floats  # of the object's box along X, Y and Z, as it was stretched, in its file's units
    body_share: float  # of that box's width, without a vehicle's mirrors or handlebars
    solidity: float  # the share of that box's outline that the object fills

    @cached_property
    def mask(self) -> Floats:
        """(H, W, 1), from 0 to 1."""
        return cv2.extractChannel(self.pixels, 3)[..., None] * np.float32(1 / 255)

    def moved(self, scale: float, shift: Floats, size: Size) -> "View":
        """Scaled about the picture's origin and shifted, on a canvas of `size`."""
        to_canvas = np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])
        # OpenCV counts from the centres of pixels, and we from their corners.
        between_centres = to_canvas[:2] + [0, 0, (scale - 1) / 2]
        smooth = cv2.GaussianBlur(self.pixels, (0, 0), 0.35 / scale) if scale < 0.5 else self.pixels
        return replace(
            self,
            pixels=cv2.warpAffine(smooth, between_centres, size),
            box=Box(*(np.array(self.box) * scale + np.tile(shift, 2))),
            projection=to_canvas @ self.projection,
            keypoints=self.keypoints * (scale, scale, 1) + (*shift, 0),
        )


class Catalogue:
    def __init__(self, shards: Sequence[Shard], keypoint_names: Sequence[str] = ()) -> None:
        self.shards, self.keypoint_names = list(shards), list(keypoint_names)
        self._starts = np.cumsum([0] + [shard.header.view_count for shard in shards])
        self.viewpoints = np.concatenate([shard.read("viewpoints") for shard in shards])
        self._projections = np.concatenate([_from_unit_cube(shard) for shard in shards])
        self._keypoints = np.concatenate([keypoint_table(shard, self.keypoint_names) for shard in shards])
        self._bodies = [_body(shard) for shard in shards]
        folders = np.repeat([folder_of(shard.header.cad) for shard in shards], np.diff(self._starts))
        self.folders: list[str] = np.unique(folders).tolist()
        self._by_folder = {folder: np.flatnonzero(folders == folder) for folder in self.folders}
        self._twins = [_index(self.keypoint_names, mirrored_name(name)) for name in self.keypoint_names]

    def __len__(self) -> int:
        return len(self.viewpoints)

    def view(self, index: int, mirrored: bool = False) -> View:
        """`mirrored` has no effect on an object that is not symmetric."""
        number = np.searchsorted(self._starts, index, "right") - 1
        shard, row = self.shards[number], int(index - self._starts[number])
        [(image, mask)] = shard.layers([row])
        pixels = cv2.merge([*([image] * 3 if image.ndim == 2 else cv2.split(image)), mask])
        azimuth, elevation = self.viewpoints[index].tolist()
        box, projection, keypoints = Box(*shard.boxes[row].tolist()), self._projections[index], self._keypoints[index]
        outline = cv2.convexHull(project(projection, UNIT_CUBE)[0].astype(np.float32))
        shape = _extents(projection, azimuth, elevation), self._bodies[number]
        solidity = cv2.sumElems(mask)[0] / 255 / max(cv2.contourArea(outline), 1)
        if mirrored and shard.spec.mirror_symmetric:
            width = mask.shape[1]
            pixels, azimuth = cv2.flip(pixels, 1), -azimuth % 360
            box = Box(width - box.x2, box.y1, width - box.x1, box.y2)
            projection = np.array([[-1, 0, width], [0, 1, 0], [0, 0, 1]]) @ projection
            keypoints = np.vstack([keypoints, np.full(3, np.nan)])[self._twins] * (-1, 1, 1) + (width, 0, 0)
        return View(
            shard.header.cad, shard.spec, azimuth, elevation, pixels, box, projection, keypoints, *shape, solidity
        )

    def view_near(self, azimuth: float, elevation: float, rng: np.random.Generator, like: str | None = None) -> View:
        """Of any CAD model, or of one in the same folder as the one named."""
        indices = rng.choice(len(self) if like is None else self._by_folder[folder_of(like)], CANDIDATES)
        azimuths, elevations = self.viewpoints[indices].T
        return self.view(indices[np.argmin(angle_error(azimuths, azimuth) + 2 * np.abs(elevations - elevation))])


def keypoint_table(shard: Shard, names: list[str]) -> Floats:
    """(N, K, 3), as in `View`."""
    table = np.full((shard.header.view_count, len(names), 3), np.nan, np.float32)
    if names and (stored := shard.keypoints()):
        for column, name in enumerate(stored.names):
            if name in names:
                table[:, names.index(name)] = np.c_[stored.pixels[:, column], stored.visible[:, column]]
    return table


def _extents(projection: Floats, azimuth: float, elevation: float) -> Floats:
    """Each of its columns is K R's times an extent, which is linear in 1 / extent and in what is unknown of K."""
    x, y, z = FLIP_YZ @ viewpoint_to_rotation(azimuth, elevation)
    zero = np.zeros(3)
    intrinsic = np.vstack([np.c_[x, z, zero], np.c_[y, zero, z], np.zeros((3, 3))])
    equations = np.c_[np.vstack([np.diag(row) for row in projection[:, :3]]), -intrinsic]
    return 1 / np.linalg.lstsq(equations, np.r_[zero, zero, z], rcond=None)[0][:3]


def _body(shard: Shard) -> float:
    x, _, z = shard.mesh().vertices.T
    return float(np.ptp(x[z <= (z.min() + z.max()) / 2]) / np.ptp(x)) if shard.spec.on_road else 1.0


def _index(names: list[str], name: str) -> int:
    return names.index(name) if name in names else len(names)


def _from_unit_cube(shard: Shard) -> Floats:
    vertices = shard.mesh().vertices
    to_object = np.diag([*np.ptp(vertices, axis=0), 1])
    to_object[:3, 3] = vertices.min(axis=0)
    return shard.read("projections") @ to_object
