"""What a browser needs in order to draw an answer as `--draw` does."""

from typing import Any

import numpy as np

from predict.draw.fitted_mesh import mesh_for
from predict.model import Model
from predict.prediction import Prediction, Status
from viewpoint.geometry.framing import centre_and_diagonal


def describe_drawing(model: Model, view: Prediction) -> dict[str, Any] | None:
    """Its projection is of the mesh about its centre, with a diagonal of 1. A vehicle with metres has a footprint."""
    if view.status is Status.NO_OBJECT:
        return None
    mesh = mesh_for(model, view, max(view.box.width, view.box.height) / max(view.image_size))
    centre, diagonal = centre_and_diagonal(mesh.shape.mesh.vertices)
    projection = mesh.projection(view.box) @ np.r_[np.c_[diagonal * np.eye(3), centre], [(0, 0, 0, 1)]]
    drawing = {"projection": (projection / projection[2, 3]).round(6).tolist()}
    if (camera := view.camera) and (cuboid := view.cuboid):
        edges = camera.rays(np.multiply([(0, 0.5), (1, 0.5)], view.image_size))
        drawing["footprint"] = cuboid.footprint.round(2).tolist()
        drawing["bearings"] = [round(camera.bearing(ray), 2) for ray in edges]
    return drawing
