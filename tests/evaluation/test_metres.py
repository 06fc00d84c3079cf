import math
from dataclasses import replace
from pathlib import Path

import pytest

from evaluation.guesses import Guess
from evaluation.metres import kitti_figures, metre_errors, metre_figures
from viewpoint.formats.records import Annotation, Source
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.cuboid import Cuboid
from viewpoint.geometry.frame import Detection
from viewpoint.geometry.pose import Viewpoint

CAR = Cuboid(1.5, 2, 4, 0, 0.75, 20, -math.pi / 2)


def label(place, kind="car", height=50, occluded="0"):
    cuboid, found = CAR._replace(x=10 * place), Detection(Box(100 * place, 0, 100 * place + 60, height), kind)
    return Annotation(Source.at(Path("a.png")), found, Viewpoint(0), occluded, distance=cuboid.distance, cuboid=cuboid)


def guess(truth, score=1, azimuth=0, **moved):
    found, cuboid = replace(truth.detection, category="car", score=score), truth.cuboid._replace(**moved)
    return Guess(truth.source, found, Viewpoint(azimuth), distance=cuboid.distance, cuboid=cuboid)


def test_overlaps_worked_out_on_paper():
    assert CAR.overlaps(CAR) == pytest.approx((1, 1))
    assert CAR.overlaps(CAR._replace(z=21)) == pytest.approx((6 / 10, 6 / 10))
    assert CAR.overlaps(CAR._replace(x=1, y=1.5)) == pytest.approx((4 / 12, 3 / 21))
    assert CAR.overlaps(CAR._replace(rotation_y=0)) == pytest.approx((4 / 12, 4 / 12))
    assert CAR.overlaps(CAR._replace(x=5)) == (0, 0)
    # Turned by an eighth, it points right and towards the camera.
    turned = CAR._replace(rotation_y=math.pi / 4)
    assert turned.overlaps(turned._replace(x=0.5**0.5, z=20 - 0.5**0.5))[0] == pytest.approx(6 / 10)


def test_distances_worked_out_on_paper():
    truth = label(0)
    guesses = [guess(truth, z=20.4), guess(truth, z=19), guess(truth, z=23), Guess(truth.source, Detection(), None)]
    figures = metre_figures(metre_errors([(truth, one) for one in guesses]))
    assert list(figures.values()) == pytest.approx([(5 + 15) / 2, 50, 50])
    assert metre_figures(metre_errors([(truth, guesses[-1])])) == {}


def test_kitti_s_precisions_worked_out_on_paper():
    cars, van, small = [label(place) for place in range(4)], label(4, "van"), label(5, height=30, occluded="1")
    unlabelled = replace(label(6, "dontcare"), cuboid=None)
    guesses = [
        guess(van, 0.95),  # counts neither way
        guess(cars[0], 0.9),
        guess(label(9), 0.8),  # false
        guess(cars[1], 0.7, azimuth=90, z=21),  # half alike, and an overlap of 0.6
        guess(label(6), 0.65),  # false, but for the picture's figures
        guess(cars[2], 0.6, azimuth=180),
        guess(cars[0], 0.5),  # a second one is false
    ]
    figures = kitti_figures(guesses, [*cars, van, small, unlabelled])
    # Each of the four easy cars is a quarter of the recalls, and each of the five moderate ones a fifth.
    expected = {
        "KITTI 2D AP 0.7, easy": 25 * (1 + 3 / 4 + 3 / 4),
        "KITTI 2D AP 0.7, moderate": 20 * (1 + 3 / 4 + 3 / 4),
        "KITTI AOS, easy": 25 * (1 + 1.5 / 3 + 1.5 / 4),
        "KITTI BEV AP 0.5, easy": 25 * (1 + 2 / 3 + 3 / 5),
        "KITTI 3D AP 0.7, easy": 25 * (1 + 2 / 5),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
