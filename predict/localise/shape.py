"""A CAD model as the fit sees it: a few points of its hull and its keypoints, in shares of its 3D box."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from predict.model import Model
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.framing import Framing, project
from viewpoint.geometry.objects import ObjectSpec

HULL_POINTS = 96
# A vehicle's width is taken below this share of its height, which leaves out its mirrors.
BODY_SHARE = 0.45
# The views from which keypoints are triangulated.
FEWEST_VIEWS, MOST_VIEWS = 4, 48


class Shape(NamedTuple):
    spec: ObjectSpec
    centre: Floats  # (3,), of its 3D box, in the CAD file's units
    extent: Floats  # (3,), of that box, along X, Y and Z
    hull: Floats  # (HULL_POINTS, 3), from -0.5 to 0.5
    keypoints: Floats  # (K, 3), likewise, in the model's order; NaN where it has none


@lru_cache(1024)
def shape_of(model: Model, cad: str) -> Shape:
    number = [one.name for one in model.description.cads].index(cad)
    vertices = np.asfortranarray(model.mesh(number).vertices, float)
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    if (spec := model.description.cads[number].spec).on_road:
        body = vertices[vertices[:, 2] <= low[2] + BODY_SHARE * (high[2] - low[2]), 0]
        low[0], high[0] = body.min(), body.max()
    centre, extent = (low + high) / 2, np.maximum(high - low, 1e-3 * (high - low).max())
    hull = vertices[np.einsum("di,vi->dv", _directions() / extent, vertices).argmax(axis=1)]
    return Shape(spec, centre, extent, (hull - centre) / extent, (_triangulated(model, number, hull) - centre) / extent)


def _directions() -> Floats:
    """A Fibonacci spiral, which covers the sphere evenly."""
    steps = np.arange(HULL_POINTS)
    z, turn = 1 - (2 * steps + 1) / HULL_POINTS, steps * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z]


def _triangulated(model: Model, number: int, hull: Floats) -> Floats:
    """A model file has keypoints only in its bank's views. Their random distances and stretches average out."""
    description, rows = model.description, np.flatnonzero(model.labels["cad"] == number)
    found = np.full((len(description.keypoints), 3), np.nan)
    if model.keypoints is None or len(rows) < FEWEST_VIEWS:
        return found
    rows, planes = rows[:: len(rows) // MOST_VIEWS + 1], []
    for (azimuth, elevation, _, _), shares in zip(model.labels[rows].tolist(), model.keypoints[rows], strict=True):
        projection = Framing.of(hull, azimuth, elevation, description.cads[number].distance, (100, 100)).projection
        outline = project(projection, hull)[0]
        window = description.crop.window(Box(*outline.min(axis=0), *outline.max(axis=0)))
        pixels = shares.astype(float) * (window.width, window.height) + window[:2]
        planes.append((pixels[..., None] * projection[2] - projection[:2]) / np.linalg.norm(projection[0, :3]))
    for point, system in zip(found, np.concatenate(planes, axis=1), strict=True):
        if np.isfinite(system).all():
            point[:] = np.linalg.lstsq(system[:, :3], -system[:, 3], rcond=None)[0]
    return found
