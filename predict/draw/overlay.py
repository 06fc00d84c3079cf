"""Answers drawn over their photo: the CAD model's edges as in the thesis, its 3D box, a dial, and any keypoints."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from predict.draw.fitted_mesh import mesh_for
from predict.draw.marks import arrow_of, dial, draw_axes, draw_cuboid, draw_edges, draw_keypoints, tag
from predict.draw.posed_mesh import PosedMesh, drawable
from predict.draw.tags import Tags
from predict.model import Model
from predict.prediction import Prediction, Status
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Frame

# A small picture is enlarged to the first, so that lines do not hide the object. It goes on towards the second
# until its smallest object is as long as the third.
SMALLEST_LONG_SIDE, MOST_ENLARGED, SMALLEST_OBJECT = 720, 2600, 130
LARGEST_SIDE = 48_000  # with its margin, as much as a JPEG can hold
TAG_HEIGHTS = (26, 400)
# A tight crop gets a margin for the 3D box and its arrow, between these shares of its longer side,
# and up to half its shorter.
CROP_MARGINS, MARGIN_COLOUR = (0.13, 0.35), (45, 48, 52)
CLEARANCE = 0.04  # that is left beyond them
TIGHT = 0.7  # a crop is so if its object's box fills this share of it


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
    tight = any(view.box.area > TIGHT * math.prod(photo.size) for view in predictions)
    return _drawn(model, photo, zoom, tight, predictions, dots)


def _drawn(
    model: Model, photo: Frame, zoom: float, tight: bool, views: Sequence[Prediction], dots: bool
) -> Image.Image:
    size = max(round(photo.size[0] * zoom), 1), max(round(photo.size[1] * zoom), 1)
    placed = [(view, view.box.scaled(zoom, zoom)) for view in sorted(views, key=lambda view: -view.box.area)]
    found = [(view, box) for view, box in placed if view.status is not Status.NO_OBJECT]
    meshes = [(mesh_for(model, view, max(box.width, box.height) / max(size)), box) for view, box in found]
    margins = _margins(meshes, size) if tight else (0, 0, 0, 0)
    canvas = np.array(ImageOps.expand(photo.picture.convert("RGB").resize(size), margins, MARGIN_COLOUR))
    for mesh, box in reversed(meshes):  # the nearest last
        draw_cuboid(canvas, mesh, box.shifted(*margins[:2]))
        draw_edges(canvas, mesh, box.shifted(*margins[:2]))
    result, placed = Image.fromarray(canvas), [(view, box.shifted(*margins[:2])) for view, box in placed]
    for mesh, box in meshes:
        draw_axes(result, mesh, box.shifted(*margins[:2]))
    for view, box in placed * dots:
        draw_keypoints(result, view, box)
    tags = Tags(result, [box for _, box in placed])
    for view, box in placed:
        tags.attach([_caption(model, view, box.clipped(*result.size), size)], box)
    return result


def _margins(meshes: Sequence[tuple[PosedMesh, Box]], size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, above, right and below."""
    marks = [np.array([(0, 0), size]), *(_pointer(*pair) for pair in meshes)]
    points = np.concatenate(marks + [corners for mesh, box in meshes for corners, _ in mesh.cuboid(box)])
    overhangs = np.r_[-points.min(axis=0), points.max(axis=0) - size] + CLEARANCE * max(size)
    least, most = (min(share * max(size), min(size) / 2) for share in CROP_MARGINS)
    left, above, right, below = overhangs.clip(least, most).round().astype(int).tolist()
    return left, above, right, below


def _pointer(mesh: PosedMesh, box: Box) -> Floats:
    return mesh.place(mesh.shape.axes, box) if mesh.shape.exact else arrow_of(mesh, box)


def _caption(model: Model, view: Prediction, box: Box, size: tuple[int, int]) -> Image.Image:
    name = "" if view.detection.track is None else f"#{view.detection.track}  "
    height = round(np.clip(min(max(box.width / 13, max(size) / 64), min(size) / 4), *TAG_HEIGHTS))
    if view.status is Status.NO_OBJECT:
        return tag(f"{name}no object", height)
    if drawable(model, view.match.cad).exact:
        return tag(name + view.category + "?" * (view.status is Status.UNCERTAIN), height)
    azimuth, roomy = f"{round(view.azimuth) % 360}°", box.width > 6 * height
    text = f"az {azimuth}  el {round(view.elevation)}°" if roomy else azimuth
    text += f"  {view.distance:.0f} m" if view.size and view.distance else ""
    doubt = ("  uncertain" if roomy else "?") if view.status is Status.UNCERTAIN else ""
    return tag(name + text + doubt, height, dial(view.distribution, view.azimuth, height))
