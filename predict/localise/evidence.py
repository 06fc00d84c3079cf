"""What a prediction says of an object's 3D box, and how far each part of that is trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from predict.localise.fit import Evidence, Fit, fit_boxes
from predict.localise.shape import shape_of
from predict.model import Model
from predict.prediction import Prediction
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.camera import Camera

# Standard deviations in the picture: some pixels, and a share of the box's size.
EDGE_PIXELS, EDGE_SHARE = 0.5, 0.01
KEYPOINT_PIXELS = 1.0
# Degrees: of the encoder's lean and azimuth, and of a vehicle's lean on the road.
LEAN, AZIMUTH, ROAD_LEAN = 4.0, 4.0, 1.5
# Where on the box its edges' planes are taken: two points on each, clockwise, in the order of a Box.
ON_EDGES = np.array([(0, 0.7), (0, 0.3), (0.3, 0), (0.7, 0), (1, 0.3), (1, 0.7), (0.7, 1), (0.3, 1)])


class Trust(NamedTuple):
    """Standard deviations that depend on what the fit is for."""

    keypoint: float = 0.045  # as a share of the box's size. Most of it is how vehicles differ from their CAD models
    slope: float = 0.4  # of the road, in degrees
    height: float = 0.03  # as a share of the camera's


class Expected(NamedTuple):
    """A 3D box's sides before the fit, along the object's X, Y and Z."""

    sides: Floats
    covariance: Floats  # of their logarithms

    @classmethod
    def of(cls, sides: Floats, scale_spread: float, spreads: ArrayLike) -> "Expected":
        """From the standard deviations, as shares, of all three sides together and of each alone."""
        return cls(sides, scale_spread**2 + np.eye(3) * np.asarray(spreads, float) ** 2)


def fit_views(model: Model, views: Sequence[Prediction], expected: Sequence[Expected], trust: Trust) -> Fit:
    """In the frames of the views' cameras, which they must have."""
    facing = np.array([view.camera.facing(view.pose.ray) for view in views if view.camera])
    parts = (_evidence(model, *each, trust) for each in zip(views, expected, facing, strict=True))
    fit = fit_boxes(Evidence(*map(np.array, zip(*parts, strict=True))))
    return fit._replace(rotation=facing @ fit.rotation, centre=(facing @ fit.centre[..., None])[..., 0])


def _evidence(model: Model, view: Prediction, expected: Expected, facing: Floats, trust: Trust) -> tuple:
    """One row of an Evidence."""
    camera = view.camera
    assert camera
    shape, box, cut = shape_of(model, view.match.cad), view.box, np.array(view.cut_edges)
    found = [view.keypoints.get(name, (*box.centre, False, 0)) for name in model.description.keypoints]
    points, side = np.array(found, float).reshape(-1, 4), math.sqrt(box.area)
    edges, planes = _planes(camera, facing, box, points[:, :2])
    edges /= math.hypot(EDGE_PIXELS, EDGE_SHARE * side)
    weights = points[:, 3] * np.isfinite(shape.keypoints[:, 0]) / math.hypot(KEYPOINT_PIXELS, trust.keypoint * side)
    up, is_level_known = camera.up @ facing, camera.pitch is not None
    slope = math.hypot(math.radians(trust.slope), trust.height * up[2])
    return (
        np.concatenate([edges, (planes * weights[:, None, None]).reshape(-1, 3)]),
        cut,
        shape.hull,
        np.nan_to_num(shape.keypoints).repeat(2, axis=0),
        facing.T @ view.pose.R,
        1 / np.radians([LEAN, LEAN, AZIMUTH]),
        expected.sides,
        np.linalg.inv(np.linalg.cholesky(expected.covariance)),
        up,
        is_level_known / math.radians(ROAD_LEAN),
        camera.height or 0,
        (is_level_known and camera.height is not None) / slope,
    )


def _planes(camera: Camera, facing: Floats, box: Box, points: Floats) -> tuple[Floats, Floats]:
    """The normals of the box's four planes, and (K, 2, 3) for the points, scaled to give distances in pixels."""
    rays = camera.rays(np.concatenate([ON_EDGES * (box.width, box.height) + box[:2], points])) @ facing
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    edges, through = np.cross(rays[1:8:2], rays[:8:2]), np.zeros((len(points), 2, 3))
    through[..., :2], through[..., 2] = np.eye(2) * rays[8:, 2, None, None], -rays[8:, :2]
    zoom = math.sqrt(camera.fx * camera.fy)
    return zoom * edges / np.linalg.norm(edges, axis=1, keepdims=True), zoom * through
