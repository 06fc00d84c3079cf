"""The thesis's picture: the matching CAD model's edges in green over the photo, and any keypoints."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from predict.draw.edges import edge_lines
from predict.model import Model
from predict.photo import ImageLike, Photo
from predict.prediction import Prediction, Status
from viewpoint.keypoints import side_colour

GREEN = (40, 255, 70)
# Small pictures are enlarged to this, so that lines do not hide the object.
SMALLEST_LONG_SIDE = 720
FRACTION_BITS = 4


def draw_predictions(model: Model, image: ImageLike, predictions: Sequence[Prediction]) -> Image.Image:
    """The picture with each nearest CAD model turned to the answer and fitted to its box, and the angles above."""
    picture = Photo.load(image).picture.convert("RGB")
    zoom = -(-SMALLEST_LONG_SIDE // max(picture.size))
    canvas = np.array(picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.BICUBIC))
    names = [cad.name for cad in model.description.cads]
    found = [prediction for prediction in predictions if prediction.status is not Status.NO_OBJECT]
    for view in found:
        box, cad = view.box, names.index(view.match.cad)
        angles = view.azimuth, view.elevation, view.tilt or 0
        lines = edge_lines(model.mesh(cad), *angles, model.description.cads[cad].distance)
        fitted = [(line * (box.width, box.height) + box[:2]) * zoom - 0.5 for line in lines]
        points = [np.rint(line * 2**FRACTION_BITS).astype(np.int32) for line in fitted]
        thickness = max(1, round(max(box.width, box.height) * zoom / 450))
        cv2.polylines(canvas, points, True, GREEN, thickness, cv2.LINE_AA, FRACTION_BITS)
    result = Image.fromarray(canvas)
    for view in found:
        _keypoints(result, view, zoom)
    for prediction in predictions:
        _caption(result, prediction, zoom)
    return result


def _keypoints(picture: Image.Image, prediction: Prediction, zoom: int) -> None:
    radius = max(3, max(prediction.box.width, prediction.box.height) * zoom / 75)
    for name, (x, y, visible, _) in prediction.keypoints.items():
        if visible:
            ImageDraw.Draw(picture).circle((x * zoom, y * zoom), radius, side_colour(name), "black", round(radius / 4))


def _caption(picture: Image.Image, prediction: Prediction, zoom: int) -> None:
    text = f"az {round(prediction.azimuth) % 360}°  el {round(prediction.elevation)}°"
    text = {Status.NO_OBJECT: "no object", Status.UNCERTAIN: f"{text}  uncertain"}.get(prediction.status, text)
    size = max(12, round(min(prediction.box.width, picture.width) * zoom / 26))
    font, draw = ImageFont.load_default(size), ImageDraw.Draw(picture, "RGBA")
    width, height = font.getlength(text) + size, size * 1.5
    x = max(0, min(prediction.box.x1 * zoom, picture.width - width))
    y = max(0, prediction.box.y1 * zoom - height)
    draw.rectangle((x, y, x + width, y + height), (0, 0, 0, 170))
    draw.text((x + width / 2, y + height / 2), text, GREEN, font, anchor="mm")
