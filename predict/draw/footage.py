"""A clip's frames, drawn one after another. They have no CAD edges, which would flicker from one model to the next."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from predict.draw.birds_eye import BirdsEye
from predict.draw.fitted_mesh import mesh_for
from predict.draw.marks import dial, draw_axes, draw_cuboid, draw_keypoints, tag
from predict.draw.tags import Tags
from predict.model import Model
from predict.prediction import Prediction, Status
from viewpoint.geometry.camera import Camera
from viewpoint.geometry.crop import Pixels

LONG_SIDES = (640, 1920)
TAG_SHARE, LEAST_TAG = 1 / 56, 20  # its height: of the long side, and in pixels


def footage_size(size: tuple[int, int]) -> tuple[int, int]:
    zoom = min(max(*size, LONG_SIDES[0]), LONG_SIDES[1]) / max(size)
    return max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1)


class Footage:
    def __init__(self, model: Model) -> None:
        self._model, self._spots = model, dict[int | None, int]()
        self._panel: BirdsEye | None = None

    def drawn(self, canvas: Pixels, views: Sequence[Prediction], camera: Camera | None) -> Pixels:
        """With a camera, the road as seen from above stands beside it."""
        side, views = max(canvas.shape[:2]), sorted(views, key=lambda view: -view.box.area)
        zoom = side / max(views[0].image_size) if views else 1
        placed = [(view, view.box.scaled(zoom, zoom)) for view in views]
        meshes = [
            (mesh_for(self._model, view, max(box.width, box.height) / side), box)
            for view, box in reversed(placed)  # the nearest last
            if view.status is not Status.NO_OBJECT
        ]
        for mesh, box in meshes:
            draw_cuboid(canvas, mesh, box)
        picture = Image.fromarray(canvas)
        for mesh, box in meshes:
            draw_axes(picture, mesh, box)
        tags, height = Tags(picture, [box for _, box in placed]), max(round(side * TAG_SHARE), LEAST_TAG)
        spots, self._spots = self._spots, {}
        for view, box in placed:
            draw_keypoints(picture, view, box)
            track = view.detection.track
            self._spots[track] = tags.attach(_captions(view, height, box.width > 2 * height), box, spots.get(track, 0))
        if camera is None or not all(cad.spec.on_road for cad in self._model.description.cads):
            return np.asarray(picture)
        self._panel = self._panel or BirdsEye(camera, picture.height)
        return np.hstack([np.asarray(picture), self._panel.drawn(views, picture.height)])


def _captions(view: Prediction, height: int, is_large: bool) -> Iterator[Image.Image]:
    """From the fullest to the shortest."""
    name, doubt = f"#{view.detection.track}", "?" * (view.status is not Status.OK)
    value = f"{round(view.azimuth) % 360}°" if view.speed_kmh is None else f"{view.speed_kmh:.0f} km/h"
    if is_large and view.status is not Status.NO_OBJECT:
        yield tag(f"{name}:  {value}{doubt}", height, dial(view.distribution, view.azimuth, height))
    yield tag(name + doubt, height * 3 // 4, text_share=0.66)
