"""An exact object's renders as the crops that a photo would give: square, centred, and turned any way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from predict.exact.shape import Shape, View
from predict.exact.solver import Placement
from predict.exact.templates import PATCH, patch_centres
from render.shard import Shard
from viewpoint.geometry.angles import Floats, turn_about_z
from viewpoint.geometry.crop import Crop, Pixels
from viewpoint.geometry.objects import Mesh
from viewpoint.geometry.pose import Pose, look_along

TURNS = 3  # of each render in the picture's plane
TURN_CHOICES = 12  # of where they start
# The mesh is drawn with so many pixels to the side of a patch. A patch needs that many of them to be the object's.
DEPTH_PIXELS, LEAST_COVER = 4, 3
# OpenCV counts from the centres of pixels, and we from their corners.
TO_CENTRES = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])


class TurnedView(NamedTuple):
    number: int  # of the render, among its object's
    placement: Placement
    image: Pixels  # over black
    mask: Pixels

    @property
    def layers(self) -> tuple[Floats, Floats]:
        """Its colours and its cover, from 0 to 1."""
        return self.image / np.maximum(self.mask, 1, dtype=np.float32)[..., None], self.mask / np.float32(255)


@dataclass(frozen=True)
class Renders:
    """Of one object."""

    shards: Sequence[Shard]
    crop: Crop

    @property
    def count(self) -> int:
        return self.shards[0].header.views_in_model

    def mesh(self) -> Mesh:
        """In its CAD file's frame."""
        mesh = self.shards[0].mesh()
        return replace(mesh, vertices=mesh.vertices + np.array(self.shards[0].header.findings["origin"], float))

    def read(self, name: str) -> Floats:
        return np.concatenate([shard.read(name) for shard in self.shards])

    def turned(self, numbers: Sequence[int], shape: Shape, turns: int = TURNS) -> Iterator[TurnedView]:
        tilts = spread_tilts(self._rotations[: max(numbers) + 1])
        for number in numbers:
            yield from self.tilted(number, shape, tilts[number][:turns])

    def tilted(self, number: int, shape: Shape, tilts: Iterable[Floats]) -> Iterator[TurnedView]:
        """One render, under each of some (3, 3) turns in the picture."""
        shard = next(shard for shard in reversed(self.shards) if shard.header.first_view <= number)
        [layers] = shard.layers([number - shard.header.first_view])
        rotation, projection = self._rotations[number], self._projections[number]
        centre = shape.centre - shard.header.findings["origin"]
        translation = np.linalg.solve(projection[:, :3] @ rotation.T, projection @ np.r_[centre, 1]) / shape.radius
        for tilt in tilts:
            placement = framed(shape, tilt @ rotation, tilt @ translation, self.crop)
            warp = TO_CENTRES @ placement.intrinsics @ placement.R @ np.linalg.inv(TO_CENTRES @ projection[:, :3])
            image, mask = (cv2.warpPerspective(layer, warp, (self.crop.size,) * 2) for layer in layers)
            yield TurnedView(number, placement, image, mask)

    @cached_property
    def _rotations(self) -> Floats:
        return np.array([Pose.from_viewpoint(*angles).R for angles in self.read("viewpoints").tolist()])

    @cached_property
    def _projections(self) -> Floats:
        return self.read("projections")


def spread_tilts(rotations: Floats) -> list[Floats]:
    """Each render's (TURNS, 3, 3) turns in the picture: those farthest from the earlier ones', which leaves no gaps."""
    angles = np.linspace(0, 360, TURNS * TURN_CHOICES, endpoint=False).reshape(TURNS, -1).T
    choices, taken, tilts = np.array([list(map(turn_about_z, row)) for row in angles]), np.zeros((1, 9)), []
    for rotation in rotations:
        turned = (choices @ rotation).reshape(TURN_CHOICES, TURNS, 9)
        best = (turned @ taken.T).max(axis=(1, 2)).round(6).argmin()
        taken = np.vstack([taken, turned[best]])
        tilts.append(choices[best])
    return tilts


def framed(shape: Shape, rotation: Floats, translation: Floats, crop: Crop) -> Placement:
    """With the camera turned to the middle of the object's box, and zoomed until that fills the crop."""
    pixels = Placement(rotation, translation, 1, 0).project(shape.hull)
    facing = look_along(np.r_[(pixels.min(axis=0) + pixels.max(axis=0)) / 2, 1]).T
    focal = (crop.size - 2 * crop.padding) / np.ptp(pixels, axis=0).max()
    return Placement(facing @ rotation, facing @ translation, float(focal), crop.size)


def patch_points(shape: Shape, placement: Placement) -> tuple[np.ndarray, Floats]:
    """The patches of a view that show the object, and the point on it that each is centred on or beside."""
    count, shrink = placement.side // PATCH, DEPTH_PIXELS / PATCH
    view: View = shape.view(placement._replace(focal=placement.focal * shrink, side=count * DEPTH_PIXELS))
    faces = view.faces.reshape(count, DEPTH_PIXELS, count, DEPTH_PIXELS).swapaxes(1, 2).reshape(count**2, -1)
    cover = (faces >= 0).sum(axis=1)
    patches = np.flatnonzero(cover >= np.clip(cover.max(), 1, LEAST_COVER))
    off_centre = np.hypot(*np.indices((DEPTH_PIXELS,) * 2).reshape(2, -1) - (DEPTH_PIXELS - 1) / 2)
    nearest = np.where(faces[patches] >= 0, off_centre, np.inf).argmin(axis=1)
    return patches, view.points(patch_centres(placement.side)[patches] * shrink, faces[patches, nearest])
