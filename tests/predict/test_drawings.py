"""Drawings of views whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor

from predict import Box, Camera, Detection, Size
from predict.draw import draw_predictions
from predict.draw.fitted_mesh import mesh_for
from predict.draw.footage import Footage
from predict.draw.marks import AMBER, AXIS_COLOURS
from predict.draw.overlay import MARGIN_COLOUR
from predict.draw.tags import Tags
from predict.localise.shape import shape_of
from predict.localise.vehicles import place_vehicles
from predict.model import SHIPPED_MODEL, Model
from tests.traffic import CAR, SIZE, as_exact, perfect_view, true_pose
from viewpoint.geometry.framing import project

MODEL, POLE = Model(SHIPPED_MODEL), Camera(1000, 1000, 640, 360, pitch=20, roll=0, height=8)
CLOSE, LONG = Camera(700, 700, 640, 360, pitch=6, roll=0, height=1.2), Size(4.9, 1.8, 1.35)


def pixels_of(picture, colour, tolerance=40):
    """The (N, 2) x and y of those that have about that colour."""
    return np.argwhere(np.abs(np.asarray(picture, int) - colour).sum(axis=2) <= tolerance)[:, ::-1]


def close_view(heading):
    return perfect_view(MODEL, CLOSE, true_pose(CLOSE, 0, 4.6, heading, LONG), LONG)


@pytest.mark.parametrize("heading", [35, 145, 300])
@pytest.mark.parametrize("camera", [None, replace(CLOSE, height=None)], ids=["no camera", "a camera"])
def test_the_mesh_s_wheels_lie_on_a_close_car_s(heading, camera):
    [view] = place_vehicles(MODEL, [replace(close_view(heading), camera=camera)])
    shape, wheels = shape_of(MODEL, view.match.cad), [name for name in view.keypoints if "wheel" in name]
    points = shape.centre + shape.extent * shape.keypoints[[MODEL.description.keypoints.index(one) for one in wheels]]
    fitted, plain = (
        np.linalg.norm(
            project(mesh_for(MODEL, one, 0.2).projection(view.box), points)[0]
            - [view.keypoints[name][:2] for name in wheels],
            axis=1,
        ).max()
        for one in (view, replace(view, keypoints={}, camera=None))
    )
    assert fitted < 0.025 * view.box.width < plain / 2


@pytest.mark.parametrize("found", [1, 0.95], ids=["the whole picture", "a box that the model found"])
def test_a_tight_crop_s_margin_holds_its_arrow(found):
    view = close_view(40)
    (x, y), size = view.box[:2], (round(view.box.width), round(view.box.height))
    moved = {name: point._replace(x=point.x - x, y=point.y - y) for name, point in view.keypoints.items()}
    view = replace(
        view, detection=Detection(Box(0, 0, *size).grown(found)), image_size=size, keypoints=moved, camera=None
    )
    drawing = draw_predictions(MODEL, Image.new("RGB", size), [view])
    amber = pixels_of(drawing, AMBER)
    assert drawing.getpixel((0, 0)) == MARGIN_COLOUR
    assert amber.min() > 2 and (amber.max(axis=0) < np.subtract(drawing.size, 2)).all()


def test_an_exact_object_shows_its_axes_instead_of_a_nose(tmp_path):
    model, view = Model(as_exact(SHIPPED_MODEL, tmp_path)), replace(close_view(40), camera=None, keypoints={})
    drawing = draw_predictions(model, Image.new("RGB", SIZE), [view])
    x, y, z = (pixels_of(drawing, ImageColor.getrgb(colour), 0) for colour in AXIS_COLOURS.values())
    # From the front left, X points right and towards us, Y right and away, and Z up.
    assert min(x[:, 0].max(), y[:, 0].max()) > z[:, 0].max() + 100
    assert z[:, 1].min() + 100 < y[:, 1].min() < y[:, 1].mean() < x[:, 1].mean()
    assert len(pixels_of(drawing, AMBER)) < 60  # the dial's dot


def test_tags_in_a_queue_hide_neither_vehicles_nor_each_other():
    boxes = [Box(0, 0, 60, 40).shifted(300 + 64 * column, 200 + 44 * row) for column in range(4) for row in range(2)]
    tags = Tags(picture := Image.new("RGB", SIZE), boxes)
    for box in boxes:
        tags.attach([Image.new("RGBA", (width, 20), "red") for width in (150, 30)], box)
    red = pixels_of(picture, (255, 0, 0))
    assert not any(((red > box[:2]) & (red < box[2:])).all(axis=1).any() for box in boxes)
    assert len(red) >= 0.9 * len(boxes) * 20 * 30


def test_the_bird_s_eye_panel_shows_where_vehicles_stand_and_face():
    def panel(right, ahead, heading):
        [view] = place_vehicles(MODEL, [perfect_view(MODEL, POLE, true_pose(POLE, right, ahead, heading))])
        drawn = Footage(MODEL).drawn(np.zeros((*SIZE[::-1], 3), np.uint8), [view], POLE)[:, SIZE[0] :]
        body, front = np.argwhere(drawn[..., 1] > drawn[..., 0] + 100.0), pixels_of(drawn, AMBER)
        return body.mean(axis=0)[::-1] - (drawn.shape[1] / 2, 0), front.mean(axis=0) - body.mean(axis=0)[::-1]

    (near, receding), (far, oncoming) = panel(6, 20, 180), panel(-6, 20 + 5 * CAR.length, 0)
    assert far[0] < 0 < near[0] and far[1] < near[1]
    assert receding[1] < 0 < oncoming[1]
