"""The track stage on boxes and views that are made up, so that the truth is known."""

import gc
import logging
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from predict import Box, Camera, Detection, Size
from predict.localise.vehicles import place_vehicles
from predict.model import SHIPPED_MODEL, Model
from predict.video.linking import Linker
from predict.video.settling import Seen, Settler
from predict.video.speed import speeds_at
from predict.video.track import Observation, Track
from tests.traffic import CAR, NEAR, perfect_view, seen_from, true_pose
from viewpoint.geometry.angles import angle_error

MODEL, POLE = Model(SHIPPED_MODEL), Camera(1200, 1200, 640, 360, pitch=15, roll=2, height=8)


def settled(frames, lag=40, fixed=True, camera=None):
    """Each frame's answers, from what the encoder would say of each of its boxes."""
    linker, settler = Linker(), Settler(MODEL, lag)
    for number, views in enumerate(frames):
        by_box = {view.box: replace(view, time=number / 10) for view in views}
        links = linker([view.detection for view in views], number / 10)
        due = {link.key: by_box[link.detection.box] for link in links if link.due}
        roadless = [replace(view, camera=camera and replace(camera, height=None)) for view in due.values()]
        encoded = dict(zip(due, place_vehicles(MODEL, roadless), strict=True))
        given_out = settler.add(None, Seen(number / 10, camera, fixed, number == 0, links, encoded, linker.keys()))
        yield from ([answer.view for answer in answers] for _, answers in given_out)
    yield from ([answer.view for answer in answers] for _, answers in settler.finish())


def tracks_of(frames, **options):
    views = ([seen_from(0, box=box) for box in boxes] for boxes in frames)
    return [[view.detection.track for view in views] for views in settled(views, **options)]


def test_tracks_survive_a_gap():
    car, parked = Box(10, 10, 60, 40), Box(300, 10, 350, 40)
    numbers = tracks_of([parked] + [car.shifted(8 * n, 0)] * (n not in {8, 9, 10}) for n in range(14))
    assert numbers[0] == numbers[-1] == [1, 2]


def test_flickers_and_doubled_boxes_get_no_track():
    frames = [[NEAR] + [NEAR.shifted(9, 4)] * (n > 2) + [NEAR.shifted(400, 0)] * (n % 7 < 2) for n in range(20)]
    assert tracks_of(frames) == [[1]] * 20
    assert tracks_of(frames, lag=0) == [[]] * 3 + [[1]] * 17


@settings(max_examples=12)
@given(st.floats(-30, 30), st.floats(60, 130))
def test_oncoming_cars_keep_their_tracks_as_they_rush_past(first, kmh):
    spots = [[(lane, 110 + ahead - kmh / 36 * n) for lane, ahead in ((-3, first), (1, 0))] for n in range(40)]
    frames = [
        [perfect_view(MODEL, POLE, true_pose(POLE, *spot, 0)).box for spot in both if spot[1] > 12] for both in spots
    ]
    assert max(max(numbers, default=0) for numbers in tracks_of(frames)) == 2


def test_the_class_is_voted_on_and_what_is_no_object_is_left_out():
    def view(kind, box, presence):
        return replace(seen_from(0), detection=Detection(box, kind), presence=presence)

    kinds = ["car", "bus", "truck", "bus", "bus", "car"]
    frames = settled([view(kind, NEAR, 1), view(kind, NEAR.shifted(300, 0), 0.1)] for kind in kinds)
    assert [[view.detection.category for view in views] for views in frames] == [["bus"]] * 6


def test_a_track_of_boxes_with_no_class_has_one_class_and_size_from_the_encoder():
    told = [("van", 5.2), ("car", 4.0), ("van", 4.8)] * 4
    frames = settled([replace(seen_from(0), category=kind, size=Size(length, 2, 2))] for kind, length in told)
    [(kind, length)] = {(view.detection.category, view.size.length) for [view] in frames}
    assert kind == "van" and 4.8 <= length <= 5.2


def receding(side, azimuth, count=30):
    boxes = (Box(0, 0, side, side).grown(1 / (1 + n / 60)).shifted(600, 500 - side * n / 12) for n in range(count))
    return [[seen_from(azimuth, box=box)] for box in boxes]


@pytest.mark.parametrize("lag", [0, 40])
@pytest.mark.parametrize(
    ("side", "fixed", "azimuth"),
    [(22, True, 180), (120, True, 0), (22, False, 0)],
    ids=["small and mistaken", "reversing", "overtaking a dash camera's view"],
)
def test_motion_overrules_only_a_small_box_before_a_fixed_camera(side, fixed, azimuth, lag):
    views = [view for views in settled(receding(side, 0), lag, fixed) for view in views][5:]
    assert angle_error([view.azimuth for view in views], azimuth).max() < 10


def test_a_few_close_frames_overrule_many_distant_ones():
    sides = [18] * 30 + np.geomspace(18, 90, 16).tolist()
    boxes = [Box(500, 300, 501, 301).grown(side) for side in sides]
    frames = settled(([seen_from(180 * (box.width < 50), box=box)] for box in boxes), fixed=False)
    assert angle_error([view.azimuth for [view] in frames], 0).max() < 10


def test_a_long_clip_streams_with_every_frame_once_and_keeps_a_bounded_past():
    read, kept = [], []

    def frames():
        for number in range(407):
            read.append(number)
            passing = seen_from(0, box=NEAR.shifted(300 + 20 * (number % 40), 300))
            yield [seen_from(number + 180 * (number % 40 == 7), box=NEAR.shifted(number, 0)), passing]

    for number, (view, _) in enumerate(settled(frames(), fixed=False)):
        assert view.box.x1 == NEAR.x1 + number
        # After its last keyframe a track keeps that azimuth, while this car turns on.
        assert angle_error(view.azimuth, number) < 3 + max(number - 400, 0)
        assert len(read) <= number + 80
        if number in {120, 320}:
            kept.append([sum(type(thing) is kind for thing in gc.get_objects()) for kind in (Track, Observation)])
    assert number == read[-1]
    assert np.all(np.less_equal(kept[1], kept[0]))


def traffic(sizes, kmh=50):
    """A parked car, and one of each size that drives off."""
    rng = np.random.default_rng(0)
    for number in range(30):
        spots = [(-7, 25, CAR)] + [
            (3.5 * (n % 3) - 3, 17 + 9 * n + kmh / 36 * number, one) for n, one in enumerate(sizes)
        ]
        views = [perfect_view(MODEL, POLE, true_pose(POLE, x, z, 180, size), size) for x, z, size in spots]
        yield [replace(view, detection=Detection(Box(*view.box + rng.normal(0, 0.5, 4)), "car")) for view in views]


@pytest.mark.parametrize(("lag", "height"), [(40, 8), (0, 8), (40, None), (40, 11)])
def test_speeds_on_a_road_that_is_known_or_unknown_or_misstated(lag, height, caplog):
    sizes = [Size(*np.multiply(CAR, scale)) for scale in (1.08, 0.93, 1.03, 0.97)]
    with caplog.at_level(logging.WARNING):
        frames = list(settled(traffic(sizes), lag, camera=replace(POLE, height=height)))
    speeds = np.array([[view.speed_kmh for view in views] for views in frames[12:]])
    assert speeds[:, 0].max() < 2
    assert np.median(speeds[:, 1:], axis=0) == pytest.approx(50, rel=0.05)
    assert ("do not fit the camera" in caplog.text) == (height == 11)


def test_a_van_that_is_taken_for_a_bus_still_has_its_speed():
    frames = (
        [*others, replace(van, detection=replace(van.detection, category="bus"))]
        for *others, van in traffic([CAR, CAR, CAR, Size(5, 1.9, 2)])
    )
    speeds = [view.speed_kmh for views in settled(frames, camera=POLE) for view in views if view.detection.track == 5]
    assert np.median(speeds) == pytest.approx(50, rel=0.05)


def test_vans_whose_class_changes_do_not_overrule_a_true_camera(caplog):
    def classed(view):
        return replace(view, detection=replace(view.detection, category="truck" if view.box.y2 < 330 else "car"))

    frames = ([parked, *map(classed, vans)] for parked, *vans in traffic([Size(4.6, 1.85, 1.8)] * 2))
    speeds = [view.speed_kmh for views in list(settled(frames, camera=POLE))[12:] for view in views[1:]]
    assert "do not fit the camera" not in caplog.text
    assert np.median(speeds) == pytest.approx(50, rel=0.05)


def test_a_moving_camera_gives_distances_but_no_speeds():
    views = [view for views in settled(traffic([CAR]), fixed=False, camera=POLE) for view in views]
    assert all(view.distance and view.speed_kmh is None for view in views)


def test_a_few_wild_places_do_not_move_a_parked_car():
    times, places = np.arange(30) / 10, np.random.default_rng(0).normal(0, 0.03, (30, 3))
    places[16:19, 2] += 4
    assert speeds_at(times, np.full(30, 100), times, places, np.ones(30)).max() < 2
