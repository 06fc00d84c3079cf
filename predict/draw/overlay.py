"""Answers drawn over their photo: the CAD model's edges as in the thesis, its 3D box, a dial, and any keypoints."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from predict.draw.fitted_mesh import mesh_for
from predict.draw.marks import dial, draw_cuboid, draw_edges, draw_keypoints, tag
from predict.draw.tags import Tags
from predict.model import Model
from predict.prediction import Prediction, Status
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Frame

# A small picture is enlarged to the first, so that lines do not hide the object. It goes on towards the second
# until its smallest object is as long as the third.
SMALLEST_LONG_SIDE, MOST_ENLARGED, SMALLEST_OBJECT = 720, 2600, 130
LARGEST_SIDE = 48_000  # with its margin, as much as a JPEG can hold
TAG_HEIGHTS = (26, 400)
# A tight crop gets a margin for the 3D box and its arrow, as a share of its longer side, up to half its shorter.
CROP_MARGIN, MARGIN_COLOUR = 0.17, (45, 48, 52)


def draw_predictions(
    model: Model,
    image: ImageLike,
    predictions: Sequence[Prediction],
    longest_side: float = LARGEST_SIDE,
    dots: bool = True,
) -> Image.Image:
    """The picture with each nearest CAD model turned to the answer and fitted to its box and any keypoints.

    The keypoints also show as `dots`.
    """
    photo = read_photo(image, lambda *size: max(size) / longest_side)
    smallest = min((max(view.box.width, view.box.height) for view in predictions), default=math.inf)
    wanted = min(math.ceil(SMALLEST_OBJECT / smallest), MOST_ENLARGED // max(photo.size))
    zoom = min(max(math.ceil(SMALLEST_LONG_SIDE / max(photo.size)), wanted), longest_side / max(photo.size))
    tight = any(view.box == (0, 0, *photo.size) for view in predictions)
    return _drawn(model, photo, zoom, CROP_MARGIN * tight, predictions, dots)


def _drawn(
    model: Model, photo: Frame, zoom: float, margin: float, views: Sequence[Prediction], dots: bool
) -> Image.Image:
    size = max(round(photo.size[0] * zoom), 1), max(round(photo.size[1] * zoom), 1)
    border = round(min(margin * max(size), min(size) / 2))
    canvas = np.array(ImageOps.expand(photo.picture.convert("RGB").resize(size), border, MARGIN_COLOUR))
    placed = [
        (view, view.box.scaled(zoom, zoom).shifted(border, border))
        for view in sorted(views, key=lambda view: -view.box.area)
    ]
    found = [(view, box) for view, box in placed if view.status is not Status.NO_OBJECT]
    for view, box in reversed(found):  # the nearest last
        draw_cuboid(canvas, mesh := mesh_for(model, view, max(box.width, box.height) / max(size)), box)
        draw_edges(canvas, mesh, box)
    result = Image.fromarray(canvas)
    for view, box in found * dots:
        draw_keypoints(result, view, box)
    tags = Tags(result, [box for _, box in placed])
    for view, box in placed:
        tags.attach([_caption(view, box.clipped(*result.size), size)], box)
    return result


def _caption(view: Prediction, box: Box, size: tuple[int, int]) -> Image.Image:
    name = "" if view.detection.track is None else f"#{view.detection.track}  "
    height = round(np.clip(min(max(box.width / 13, max(size) / 64), min(size) / 4), *TAG_HEIGHTS))
    if view.status is Status.NO_OBJECT:
        return tag(f"{name}no object", height)
    azimuth, roomy = f"{round(view.azimuth) % 360}°", box.width > 6 * height
    text = f"az {azimuth}  el {round(view.elevation)}°" if roomy else azimuth
    text += f"  {view.distance:.0f} m" if view.size and view.distance else ""
    doubt = ("  uncertain" if roomy else "?") if view.status is Status.UNCERTAIN else ""
    return tag(name + text + doubt, height, dial(view.distribution, view.azimuth, height))
