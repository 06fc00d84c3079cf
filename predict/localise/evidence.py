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
    cameras = [view.camera for view in views if view.camera]
    facing = np.array([camera.facing(view.pose.ray) for camera, view in zip(cameras, views, strict=True)])
    fit = fit_boxes(_evidence(model, views, cameras, facing, expected, trust))
    return fit._replace(rotation=facing @ fit.rotation, centre=(facing @ fit.centre[..., None])[..., 0])


def _evidence(
    model: Model,
    views: Sequence[Prediction],
    cameras: Sequence[Camera],
    facing: Floats,
    expected: Sequence[Expected],
    trust: Trust,
) -> Evidence:
    shapes, boxes = [shape_of(model, view.match.cad) for view in views], np.array([view.box for view in views])
    names = model.description.keypoints if any(view.keypoints for view in views) else []
    found = [[view.keypoints.get(name, (*view.box[:2], False, 0)) for name in names] for view in views]
    points = np.array(found, float).reshape(len(views), len(names), 4)
    on_shape = np.array([shape.keypoints[: len(names)] for shape in shapes])
    sides = np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1, keepdims=True))
    edges, planes = _planes(cameras, facing, boxes, points[..., :2])
    edges /= np.hypot(EDGE_PIXELS, EDGE_SHARE * sides)[..., None]
    weights = points[..., 3] * np.isfinite(on_shape[..., 0]) / np.hypot(KEYPOINT_PIXELS, trust.keypoint * sides)
    up = (np.array([camera.up for camera in cameras])[:, None] @ facing)[:, 0]
    is_level_known = np.array([camera.pitch is not None for camera in cameras])
    heights = np.array([camera.height or 0 for camera in cameras])
    return Evidence(
        np.concatenate([edges, (planes * weights[..., None, None]).reshape(len(views), -1, 3)], axis=1),
        np.array([view.cut_edges for view in views]),
        np.array([shape.hull for shape in shapes]),
        np.nan_to_num(on_shape).repeat(2, axis=1),
        facing.swapaxes(1, 2) @ [view.pose.R for view in views],
        np.tile(1 / np.radians([LEAN, LEAN, AZIMUTH]), (len(views), 1)),
        np.array([one.sides for one in expected]),
        np.linalg.inv(np.linalg.cholesky([one.covariance for one in expected])),
        up,
        is_level_known / math.radians(ROAD_LEAN),
        heights,
        (is_level_known & (heights > 0)) / np.hypot(math.radians(trust.slope), trust.height * up[:, 2]),
    )


def _planes(cameras: Sequence[Camera], facing: Floats, boxes: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The normals of each box's four planes, and (N, K, 2, 3) for its points, scaled to give distances in pixels."""
    on_edges = boxes[:, None, :2] + ON_EDGES * (boxes[:, None, 2:] - boxes[:, None, :2])
    pixels = np.concatenate([on_edges, points], axis=1)
    rays = np.array(list(map(Camera.rays, cameras, pixels))) @ facing
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    edges, through = np.cross(rays[:, 1:8:2], rays[:, :8:2]), np.zeros((*points.shape, 3))
    through[..., :2], through[..., 2] = np.eye(2) * rays[:, 8:, 2, None, None], -rays[:, 8:, :2]
    zooms = np.sqrt([camera.fx * camera.fy for camera in cameras])[:, None, None]
    return zooms * edges / np.linalg.norm(edges, axis=2, keepdims=True), zooms[..., None] * through
