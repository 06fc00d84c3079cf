"""Answers drawn over their photo: the CAD model's edges as in the thesis, its 3D box, a dial, and any keypoints."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from predict.draw.marks import dial, draw_cuboid, draw_edges, tag
from predict.draw.posed_mesh import PosedMesh
from predict.model import Model
from predict.prediction import Prediction, Status
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.geometry.boxes import Box, overlaps
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Frame
from viewpoint.geometry.keypoints import side_colour

# A small picture is enlarged to the first, so that lines do not hide the object. It goes on towards the second
# until its smallest object is as long as the third.
SMALLEST_LONG_SIDE, MOST_ENLARGED, SMALLEST_OBJECT = 720, 2600, 130
FRAME_LONG_SIDES = (640, 1920)
LARGEST_SIDE = 48_000  # with its margin, as much as a JPEG can hold
TAG_HEIGHTS = (26, 400)
# A tight crop gets a margin for the 3D box and its arrow, as a share of its longer side, up to half its shorter.
CROP_MARGIN, MARGIN_COLOUR = 0.17, (45, 48, 52)


def draw_predictions(
    model: Model, image: ImageLike, predictions: Sequence[Prediction], longest_side: float = LARGEST_SIDE
) -> Image.Image:
    """The picture with each nearest CAD model turned to the answer and fitted to its box."""
    photo = read_photo(image, lambda *size: max(size) / longest_side)
    smallest = min((max(view.box.width, view.box.height) for view in predictions), default=math.inf)
    wanted = min(math.ceil(SMALLEST_OBJECT / smallest), MOST_ENLARGED // max(photo.size))
    zoom = min(max(math.ceil(SMALLEST_LONG_SIDE / max(photo.size)), wanted), longest_side / max(photo.size))
    tight = any(view.box == (0, 0, *photo.size) for view in predictions)
    return _drawn(model, photo, zoom, CROP_MARGIN * tight, predictions, with_edges=True)


def draw_frame(model: Model, image: ImageLike, views: Sequence[Prediction]) -> Pixels:
    """With track numbers, and without the edges, which would flicker from one nearest CAD model to the next."""
    photo = read_photo(image, lambda *size: max(size) / FRAME_LONG_SIDES[1])
    zoom = float(np.clip(max(photo.size), *FRAME_LONG_SIDES)) / max(photo.size)
    return np.asarray(_drawn(model, photo, zoom, 0, views, with_edges=False))


def _drawn(
    model: Model, photo: Frame, zoom: float, margin: float, views: Sequence[Prediction], with_edges: bool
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
        share = max(box.width, box.height) / max(size)
        mesh = PosedMesh.of(model, view.match.cad, view.azimuth, view.elevation, view.tilt, share)
        draw_cuboid(canvas, mesh, box)
        if with_edges:
            draw_edges(canvas, mesh, box)
    result, taken = Image.fromarray(canvas), list[Box]()
    for view, box in found:
        radius = max(3, max(box.width, box.height) / 75)
        for name, (x, y, visible, _) in view.keypoints.items():
            if visible:
                centre = x * zoom + border, y * zoom + border
                ImageDraw.Draw(result).circle(centre, radius, side_colour(name), "black", round(radius / 4))
    for view, box in placed:
        _attach(result, _caption(view, box.clipped(*result.size), size), box, taken)
    return result


def _caption(view: Prediction, box: Box, size: tuple[int, int]) -> Image.Image:
    name = "" if view.detection.track is None else f"#{view.detection.track}  "
    height = round(np.clip(min(max(box.width / 13, max(size) / 64), min(size) / 4), *TAG_HEIGHTS))
    if view.status is Status.NO_OBJECT:
        return tag(f"{name}no object", height)
    azimuth, roomy = f"{round(view.azimuth) % 360}°", box.width > 6 * height
    text = f"az {azimuth}  el {round(view.elevation)}°" if roomy else azimuth
    doubt = ("  uncertain" if roomy else "?") if view.status is Status.UNCERTAIN else ""
    return tag(name + text + doubt, height, dial(view.distribution, view.azimuth, height))


def _attach(picture: Image.Image, caption: Image.Image, box: Box, taken: list[Box]) -> None:
    """Above the box if there is room, else at the nearest free height, with a line to it."""
    width, height = caption.size
    x = max(0, min(box.x1, picture.width - width))
    tops = [
        top
        for step in range(4)
        for top in (box.y1 - height * (1.25 + 1.1 * step), box.y2 + height * (0.4 + 1.1 * step))
    ]
    spots = [Box(x, top, x + width, top + height) for top in tops if 0 <= top <= picture.height - height]
    corner = Box(0, 0, width, height).shifted(x, max(box.y1, 0))
    place = next((spot for spot in [*spots, corner] if not overlaps(spot, taken).any()), corner)
    if place is not corner:
        ends = (place.y2, box.y1) if place.y1 < box.y1 else (place.y1, box.y2)
        ImageDraw.Draw(picture).line([(x + height / 2, y) for y in ends], "white", max(height // 40, 1))
    picture.paste(caption, (round(place.x1), round(place.y1)), caption)
    taken.append(place)
