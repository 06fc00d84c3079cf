"""A CAD model's mesh where a prediction puts it: at its pose or, with no camera, stretched to its keypoints."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from predict.draw.posed_mesh import SIDE_LIMITS, PosedMesh, drawable
from predict.localise.evidence import Expected, Trust, fit_views
from predict.localise.shape import shape_of
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.framing import Framing
from viewpoint.geometry.pose import Pose

# The perspectives that are tried, as focal lengths in diagonals of the box.
FOCALS = np.geomspace(0.7, 9, 10)
# Standard deviations: of the logarithm of that focal length, and as shares, of each side and of a keypoint's place.
FOCAL_SPREAD, STRETCH, KEYPOINT_SHARE = 0.7, 0.15, 0.015
NEAREST = 0.55  # diagonals; from closer, the camera may be inside the 3D box


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedMesh(PosedMesh):
    """It is shaded as any other, from where the camera stands, and then turned into that camera's picture."""

    camera: Camera
    rotation: Floats
    stretch: tuple[float, float, float]
    box: Box  # in the camera's picture

    @cached_property
    def _framing(self) -> Framing:
        vertices, size = self.shape.mesh.vertices, (SIDE_LIMITS[1],) * 2
        return Framing.of(vertices, self.azimuth, self.elevation, self.distance, size, self.stretch)

    def _fitted(self, pixels: Floats, box: Box) -> Floats:
        rays = self._framing.camera.rays(pixels) @ self._framing.pose.R @ self.rotation.T
        rays[:, 2] = np.maximum(rays[:, 2], 0.05)  # what lies behind the camera goes far off to its side
        return (self.camera.pixels(rays) - self.box[:2]) * (box.width / self.box.width) + box[:2]


def mesh_for(model: Model, view: Prediction, share: float) -> PosedMesh:
    """`share` is the object's, of the photo's width. With nothing else to go by, the mesh only fills the box."""
    plain = PosedMesh.of(model, view.match.cad, view.azimuth, view.elevation, view.tilt, share)
    if not (view.in_picture or view.keypoints):
        return plain
    shape = shape_of(model, view.match.cad)
    if view.in_picture:
        (camera, pose), sides = view.in_picture, view.size.sides if view.size else shape.extent
        centre = pose.t if view.size else pose.R @ shape.centre + pose.t  # an exact object's origin is its CAD file's
    else:
        camera, pose, sides = _to_keypoints(model, view, plain.distance)
        centre = pose.t
    whole, stretch = drawable(model, view.match.cad), sides / shape.extent
    middle = centre + pose.R @ (stretch * (np.mean(whole.bounds, axis=0) - shape.centre))
    if (distance := np.linalg.norm(middle) / np.linalg.norm(stretch * np.ptp(whole.bounds, axis=0))) < NEAREST:
        return plain
    body = whole._replace(bounds=(shape.centre - shape.extent / 2, shape.centre + shape.extent / 2))
    azimuth, elevation, _ = Pose(pose.R, ray=middle).angles
    return FittedMesh(
        body, float(distance), azimuth, elevation, camera=camera, rotation=pose.R, stretch=tuple(stretch), box=view.box
    )


def _to_keypoints(model: Model, view: Prediction, likely: float) -> tuple[Camera, Pose, Floats]:
    """The camera that faces the box, the pose and the sides that fit best. `likely` is a distance in diagonals."""
    diagonal = math.hypot(view.box.width, view.box.height)
    view = replace(view, pose=Pose.from_viewpoint(*view.pose.angles))
    cameras = [Camera(focal, focal, *view.box.centre) for focal in (FOCALS * diagonal).tolist()]
    stretch = STRETCH if shape_of(model, view.match.cad).spec.stretchable else 0.01
    expected = [Expected.of(shape_of(model, view.match.cad).extent, 0.01, stretch)] * len(cameras)
    fit = fit_views(
        model, [replace(view, camera=camera) for camera in cameras], expected, Trust(keypoint=KEYPOINT_SHARE)
    )
    best = int(np.argmin(fit.loss + (np.log(FOCALS / likely) / FOCAL_SPREAD) ** 2))
    return cameras[best], Pose(fit.rotation[best], fit.centre[best]), fit.sides[best]
