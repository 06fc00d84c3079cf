"""Find a model's keypoints in the scene, and tell from which cameras each can be seen."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from render.keypoints import MOST_KEYPOINTS, Points, ViewKeypoints, keypoint_named_by
from render.surface import CUT_AWAY, Surface, unit
from viewpoint.errors import SvpError
from viewpoint.geometry.framing import Framing, centre_and_diagonal, project

# In diagonals. A keypoint may lie this far under a surface, as a bulb lies under its lens, and still show.
DEPTH_ALLOWED = 0.025


def read_empties() -> Points:
    bpy.context.view_layer.update()
    empties = (item for item in bpy.context.scene.objects if item.type == "EMPTY")
    return {name: list(item.matrix_world.translation) for item in empties if (name := keypoint_named_by(item.name))}


def locate_keypoints(named: Points, surface: Surface, framings: Sequence[Framing]) -> ViewKeypoints:
    if len(named) > MOST_KEYPOINTS:
        raise SvpError(f"it has {len(named)} keypoints, and the limit is {MOST_KEYPOINTS}")
    names = sorted(named)
    points = np.array([named[name] for name in names])
    corners = surface.positions[surface.face_colours()[:, 3] >= CUT_AWAY].reshape(-1, 3)
    diagonal = centre_and_diagonal(corners)[1]
    tree = BVHTree.FromPolygons(corners.tolist(), np.arange(len(corners)).reshape(-1, 3).tolist())
    for name, point in zip(names, points, strict=True):
        if tree.find_nearest(point)[3] > diagonal / 4:
            raise SvpError(f"the keypoint {name} lies far from the model: give it in the file's own axes and units")
    visible = [
        [
            tree.ray_cast(point + towards * DEPTH_ALLOWED * diagonal, towards)[0] is None
            for point, towards in zip(points, unit(framing.eye - points), strict=True)
        ]
        for framing in framings
    ]
    pixels = [project(framing.projection, points)[0] for framing in framings]
    return ViewKeypoints(names, points, np.array(pixels), np.array(visible))
