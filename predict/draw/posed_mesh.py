"""A CAD model's small mesh, turned to a viewpoint: its edges, its 3D box, and a plain picture of it."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from predict.model import Model
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.depth import nearest_faces
from viewpoint.geometry.framing import Framing, project
from viewpoint.geometry.objects import Mesh

# Edges are found at about the size at which they are drawn, so that a small object gets fewer.
SIDE_LIMITS = (200, 640)
SHORTEST_LINE = 40  # pixels; shorter ones are clutter
FARTHEST, SHORTEST_AXIS = 8.0, 0.2  # diagonals
AXIS_END = 1.1  # as a share of the 3D box's side, so that it shows beyond the object


class Drawable(NamedTuple):
    """What is the same from every viewpoint."""

    mesh: Mesh
    distance: float
    bounds: tuple[Floats, Floats]
    normals: Floats
    exact: bool

    @property
    def axes(self) -> Floats:
        """The CAD file's origin, or the nearest point of the 3D box, and the tips of X, Y and Z: as shares of that."""
        low, high = self.bounds
        sides = np.maximum(high - low, 1e-30)
        origin = (-low / sides).clip(0, 1)
        lengths = np.maximum(AXIS_END - origin, SHORTEST_AXIS * np.linalg.norm(sides) / sides)
        return origin + np.r_[[(0, 0, 0)], np.diag(lengths)]


@dataclass(frozen=True)
class PosedMesh:
    shape: Drawable
    distance: float
    azimuth: float
    elevation: float
    tilt: float = 0.0

    @classmethod
    def of(
        cls, model: Model, cad: str, azimuth: float, elevation: float, tilt: float | None = None, share: float = 1
    ) -> "PosedMesh":
        """The smaller the object's `share` of the photo's width, the farther off it is taken to stand."""
        shape = drawable(model, cad)
        return cls(shape, max(shape.distance, min(0.8 / share, FARTHEST)), azimuth, elevation, tilt or 0.0)

    def edges(self, box: Box) -> list[Floats]:
        """The outline and the inner edges, as (N, 2) closed lines that fill the box."""
        side = round(np.clip(1.3 * max(box.width, box.height), *SIDE_LIMITS))
        picture, mask = self._shaded(side)
        inner = cv2.Canny(cv2.GaussianBlur(cv2.medianBlur(picture, 5), (0, 0), 1.8), 18, 45, L2gradient=True)
        inner *= cv2.erode(mask, np.ones((11, 11), np.uint8))  # the outline is drawn once, from the mask
        lines = [
            line for part in (mask, inner) for line in cv2.findContours(part, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        ]
        lines = [_smoothed(line[:, 0] + 0.5) for line in lines if len(line) > 2 * SHORTEST_LINE]
        return [self._fitted(line * SIDE_LIMITS[1] / side, box) for line in lines]

    def place(self, shares: Floats, box: Box) -> Floats:
        """Where (N, 3) points fall, given as shares of the object's 3D box, when the object fills `box`."""
        low, high = self.shape.bounds
        return self._fitted(project(self._framing.projection, low + shares * (high - low))[0], box)

    def cuboid(self, box: Box) -> list[tuple[Floats, bool]]:
        """The (4, 2) corners of each face of the 3D box, and whether it faces the camera. The front comes first."""
        faces = []
        for axis, end in product((1, 0, 2), (0, 1)):
            corners = self.place(np.roll([(end, 0, 0), (end, 1, 0), (end, 1, 1), (end, 0, 1)], axis, axis=1), box)
            faces.append((corners, (cv2.contourArea(corners.astype(np.float32), oriented=True) < 0) == bool(end)))
        return faces

    def projection(self, box: Box) -> Floats:
        """The (3, 4) matrix from the CAD file's frame to pixels. It follows a lens's distortion only at the corners."""
        pixels = project(self._framing.projection, self.shape.mesh.vertices)[0]
        (x1, y1), (x2, y2) = pixels.min(axis=0), pixels.max(axis=0)
        corners = np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)])
        pairs = (points.astype(np.float32) for points in (corners, self._fitted(corners, box)))
        return cv2.getPerspectiveTransform(*pairs) @ self._framing.projection

    def picture(self, side: int = 320) -> Image.Image:
        tones, mask = self._shaded(2 * side)
        picture = Image.fromarray(np.where(mask, 40 + 0.72 * tones, 255).astype(np.uint8))
        return picture.crop(Image.fromarray(mask).getbbox()).reduce(2)

    @cached_property
    def _framing(self) -> Framing:
        return Framing.of(self.shape.mesh.vertices, self.azimuth, self.elevation, self.distance, (SIDE_LIMITS[1],) * 2)

    @cached_property
    def _extent(self) -> tuple[Floats, Floats, Floats]:
        """The turn of the tilt, and the corners of the box round the turned mesh."""
        turn = cv2.getRotationMatrix2D((0, 0), self.tilt, 1)[:, :2].T
        turned = (project(self._framing.projection, self.shape.mesh.vertices)[0] @ turn).T.copy()
        return turn, turned.min(axis=1), turned.max(axis=1)

    def _fitted(self, pixels: Floats, box: Box) -> Floats:
        turn, low, high = self._extent
        return (pixels @ turn - low) / (high - low) * (box.width, box.height) + box[:2]

    def _shaded(self, side: int) -> tuple[Pixels, Pixels]:
        mesh, (pixels, depths) = self.shape.mesh, project(self._framing.projection, self.shape.mesh.vertices)
        faces = nearest_faces(pixels[mesh.faces] * side / SIDE_LIMITS[1], depths[mesh.faces], side)
        slant, tones = (
            np.abs(np.einsum("fi,i->f", self.shape.normals, self._framing.pose.R[2])),
            np.sqrt(mesh.tones / mesh.tones.max(initial=1)),
        )
        mask = cv2.morphologyEx((faces >= 0).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        return np.append(tones * (200 + 55 * slant), 0).astype(np.uint8)[faces], mask


@lru_cache(32)
def drawable(model: Model, name: str) -> Drawable:
    number = [cad.name for cad in model.description.cads].index(name)
    mesh = model.mesh(number)
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    vertices = np.asfortranarray(mesh.vertices)  # NumPy finds each axis's bounds far faster so
    bounds = vertices.min(axis=0), vertices.max(axis=0)
    cad = model.description.cads[number]
    return Drawable(replace(mesh, vertices=vertices), cad.distance, bounds, normals, cad.spec.exact)


def _smoothed(line: Floats) -> Floats:
    return np.mean([np.roll(line, shift, axis=0) for shift in range(-3, 4)], axis=0)[::2]
