"""Boxes between the detector's searches."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from predict import Box, Detection, Predictor
from predict.detect import Finder
from predict.video import Tracker
from predict.video.flow import carried

SIZE = (640, 360)
TEXTURE = cv2.resize(np.random.default_rng(0).integers(256, size=(30, 54), dtype=np.uint8), SIZE, None, 0, 0, 2)


@settings(max_examples=25)
@given(st.floats(-12, 12), st.floats(-12, 12), st.floats(0.95, 1.05))
def test_a_box_follows_what_moves_and_grows(right, down, growth):
    box = Box(280, 140, 360, 220)
    warp = np.c_[np.eye(2) * growth, np.multiply(box.centre, 1 - growth) + (right, down)]
    [moved] = carried([Detection(box, "van", 0.8)], TEXTURE, cv2.warpAffine(TEXTURE, warp, SIZE), SIZE)
    assert (moved.category, moved.score) == ("van", 0.8)
    assert moved.box == pytest.approx(box.grown(growth).shifted(right, down), abs=1)


def test_a_box_that_the_frame_cuts_stays_on_its_border_and_a_blank_one_stays_put():
    [entering] = carried([Detection(Box(0, 100, 90, 180))], TEXTURE, np.roll(TEXTURE, 6, axis=1), SIZE)
    assert entering.box == pytest.approx((0, 100, 96, 180), abs=0.5)
    blank = np.zeros_like(TEXTURE)
    assert list(carried([entering], blank, blank, SIZE)) == [entering]


def test_every_frame_has_its_box_though_few_are_searched(street):
    picture, box, searched = np.asarray(street[0]), street[1], []

    def detector(frame, threads):
        searched.append(number := round(25 * frame.time))
        flicker = [Detection(box.shifted(-450, 0), "car", 0.5)] * (number == 0)
        return [Detection(box.shifted(-4 * number, 0), "car", 0.9), *flicker]

    tracker = Tracker(Finder(Predictor.load("shipped"), detector), fps=25)
    frames = [tracker.update(np.roll(picture, -4 * number, axis=1), time=number / 25) for number in range(24)]
    assert len(searched) <= 4
    for number, [view] in enumerate(frames[searched[1] :], searched[1]):
        assert view.detection.track == 1
        assert view.box == pytest.approx(box.shifted(-4 * number, 0), abs=3)
