"""The marks that make up a drawing, on an RGB array."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from predict.draw.posed_mesh import PosedMesh
from predict.estimate.posterior import DEGREES
from predict.prediction import Prediction, Status
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.keypoints import side_colour

Colour = tuple[int, int, int]
GREEN, AMBER, WHITE, GREY, INK = (40, 255, 70), (255, 190, 30), (255, 255, 255), (150, 150, 150), (15, 15, 15)
AXIS_COLOURS = {"X": "#e5322d", "Y": "#12963a", "Z": "#2f6bff"}
FRACTION_BITS = 4
# The arrow lies on the ground. In shares of the object's 3D box, whose front is at y = 0.
ARROW = np.array(
    [
        (0.43, 0, 0),
        (0.43, -0.15, 0),
        (0.24, -0.15, 0),
        (0.5, -0.33, 0),
        (0.76, -0.15, 0),
        (0.57, -0.15, 0),
        (0.57, 0, 0),
    ]
)
LONGEST_ARROW = 0.35  # of the box's longer side. From close by, perspective would make it larger than the object
SHARPNESS = 3  # dials are drawn this much larger, and reduced


def draw_edges(canvas: Pixels, mesh: PosedMesh, box: Box) -> None:
    draw_lines(canvas, mesh.edges(box), GREEN, _thickness(box))


def draw_cuboid(canvas: Pixels, mesh: PosedMesh, box: Box) -> None:
    """The faces towards the camera, with the front in amber and an arrow from the nose. An exact object has no nose."""
    faces, thickness = mesh.cuboid(box), _thickness(box)
    draw_lines(canvas, [corners for corners, facing in faces if facing], WHITE, thickness)
    if mesh.shape.exact:
        return
    (front, towards_us), arrow = faces[0], arrow_of(mesh, box)
    draw_lines(canvas, [front] * towards_us + [arrow], AMBER, thickness + (max(box.width, box.height) > 150))
    if towards_us:  # otherwise it lies behind the object, which it must not cover
        cv2.fillPoly(canvas, _fixed([arrow]), AMBER, cv2.LINE_AA, FRACTION_BITS)


def draw_axes(picture: Image.Image, mesh: PosedMesh, box: Box) -> None:
    """An exact object's."""
    if not mesh.shape.exact:
        return
    (origin, *tips), draw = mesh.place(mesh.shape.axes, box).clip(-1e4, 1e4).tolist(), ImageDraw.Draw(picture)
    radius = round(min(max(box.width / 20, box.height / 20, 7), 24))
    for tip, (name, colour) in zip(tips, AXIS_COLOURS.items(), strict=True):
        draw.line([*origin, *tip], colour, radius // 3)
        draw.circle(tip, radius, colour)
        draw.text(tip, name, WHITE, _font(round(1.4 * radius)), "mm")


def arrow_of(mesh: PosedMesh, box: Box) -> Floats:
    nose, longest = np.array([0.5, 0, 0]), LONGEST_ARROW * max(box.width, box.height)
    for scale in (1, 0.8, 0.6, 0.45, 0.3):
        if np.ptp(arrow := mesh.place(nose + scale * (ARROW - nose), box), axis=0).max() <= longest:
            break
    return arrow


def draw_keypoints(picture: Image.Image, view: Prediction, box: Box) -> None:
    """The visible ones, of an object. `box` is where the view's lies in this picture."""
    radius, zoom = max(3, max(box.width, box.height) / 75), box.width / view.box.width
    for name, (x, y, visible, _) in view.keypoints.items():
        if visible and view.status is not Status.NO_OBJECT:
            centre = (x - view.box.x1) * zoom + box.x1, (y - view.box.y1) * zoom + box.y1
            ImageDraw.Draw(picture).circle(centre, radius, side_colour(name), "black", round(radius / 4))


def dial(distribution: Floats, azimuth: float, side: int, names: bool = False) -> Image.Image:
    """The distribution in polar form, seen from above with the camera below: it points as the nose does."""
    size = side * SHARPNESS
    picture = Image.new("RGBA", (size, size))
    draw, centre, radius = ImageDraw.Draw(picture), size / 2, size * (0.33 if names else 0.42)

    def points(degrees: np.ndarray, shares: Floats | float) -> list[float]:
        angles = np.radians(degrees)
        return (centre + radius * shares * np.stack([-np.sin(angles), np.cos(angles)])).T.ravel().tolist()

    thin = max(size // 200, 2)
    draw.circle((centre, centre), radius * 1.08, (*INK, 255), GREY, thin)
    for spoke in range(0, 180, 45 if names else 90):
        draw.line(points(np.array([spoke, spoke + 180]), 1.08), (70, 70, 70), thin)
    # By the square root, so that areas are probabilities.
    draw.polygon(points(DEGREES, np.sqrt(distribution / distribution.max())), GREEN)
    draw.circle(points(np.array([azimuth]), 1.04), max(size / 50, min(size / 14, 4 * SHARPNESS)), AMBER)
    for spoke, name in zip(
        range(0, 360, 90), ("0° front", "90°\nleft", "180° rear", "270°\nright")[: 4 * names], strict=False
    ):
        x, y = points(np.array([spoke]), 1.31 if spoke % 180 else 1.23)
        draw.text((x, y), name, (120, 120, 120), _font(size // 22), "mm", align="center")
    return picture.reduce(SHARPNESS)


def tag(text: str, height: int, beside: Image.Image | None = None, text_share: float = 0.46) -> Image.Image:
    """A caption on a dark plate, after a square picture of its height."""
    font, start = _font(round(height * text_share)), height * (1.1 if beside else 0.25)
    picture = Image.new("RGBA", (round(start + font.getlength(text) + height / 4), height))
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((0, 0, picture.width - 1, height - 1), height / 4, (*INK, 190))
    draw.text((start, height / 2), text, WHITE, font, "lm")
    if beside:
        picture.alpha_composite(beside)
    return picture


def _thickness(box: Box) -> int:
    return max(1, round(max(box.width, box.height) / 520))


def draw_lines(canvas: Pixels, lines: Sequence[Floats], colour: Colour, thickness: int) -> None:
    cv2.polylines(canvas, _fixed(lines), True, colour, thickness, cv2.LINE_AA, FRACTION_BITS)


def _fixed(lines: Sequence[Floats]) -> list[np.ndarray]:
    return [np.rint((line.clip(-1e6, 1e6) - 0.5) * 2**FRACTION_BITS).astype(np.int32) for line in lines]


@lru_cache(16)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
