import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from predict import Camera, Match, Pose, Size
from predict.jobs.outcomes import Result
from predict.localise.vehicles import place_vehicles
from predict.model import SHIPPED_MODEL, Model
from predict.output.records import Extras, to_record
from predict.output.rows import Format, format_header, format_row
from predict.output.tracks import Tracks
from tests.layouts import write
from tests.traffic import CAR, perfect_view, seen_from, true_pose
from viewpoint.formats.kitti import cuboid_of
from viewpoint.formats.records import Source
from viewpoint.geometry.angles import rotation_angle
from viewpoint.geometry.vehicles import TYPICAL_SIZES

MODEL, POLE = Model(SHIPPED_MODEL), Camera(1000, 1000, 640, 360, pitch=20, roll=0, height=8)


def placed(view):
    return place_vehicles(MODEL, [view])[0]


@given(st.floats(0, 60), st.floats(-20, 20), st.floats(0.85, 1.15), st.floats(-0.2, 0.1), st.floats(0, 360), st.data())
def test_a_car_is_found_where_it_stands_through_any_lens(pitch, roll, squeeze, barrel, heading, data):
    camera = Camera(1000, 1000 * squeeze, 600, 380, (barrel, 0.02, 0, 0), pitch, roll, 1.5 + pitch / 4)
    x, y, z = camera.rays([(data.draw(st.floats(200, 1080)), data.draw(st.floats(200, 560)))])[0] @ camera.from_level
    assume(y > 0.02)
    reach = (camera.height - CAR.height / 2) / y
    truth = true_pose(camera, x * reach, z * reach, heading)
    assume(reach > 9 and not any((view := perfect_view(MODEL, camera, truth)).cut_edges))
    for height in (camera.height, None):
        found = placed(replace(view, camera=replace(camera, height=height)))
        assert np.linalg.norm(found.pose.t - truth.t) < 0.025 * np.linalg.norm(truth.t)
        assert rotation_angle(found.pose.R, truth.R) < 1.5


def test_the_road_tells_a_large_car_from_a_near_one():
    size = Size(*np.multiply(CAR, 1.12))
    view = perfect_view(MODEL, POLE, truth := true_pose(POLE, 2, 20, 150, size), size)
    found, guessed = (placed(replace(view, camera=camera)) for camera in (POLE, replace(POLE, height=None)))
    errors = [abs(one.distance / np.linalg.norm(truth.t) - 1) for one in (found, guessed)]
    assert errors[0] < 0.05 < 0.1 < errors[1]
    assert found.size.length > guessed.size.length
    assert found.distance_spread < guessed.distance_spread


@pytest.mark.parametrize("spot", [(-12.5, 18), (1, 9.2), (12.5, 18)])
def test_a_car_that_the_frame_cuts_is_placed_whole(spot):
    view = perfect_view(MODEL, POLE, truth := true_pose(POLE, *spot, 130))
    assert any(view.cut_edges)
    assert np.linalg.norm((found := placed(view)).pose.t - truth.t) < 0.5
    assert rotation_angle(found.pose.R, truth.R) < 3


def test_the_class_and_the_encoder_s_size_set_the_scale():
    camera = replace(POLE, height=None)
    view = perfect_view(MODEL, POLE, true_pose(POLE, 0, 30, 130), keypoints={})
    view = replace(view, camera=camera)
    as_car = placed(view).distance
    assert placed(replace(view, category="Buses")).distance > 1.5 * as_car
    assert 1.02 * as_car < placed(replace(view, size=Size(*np.multiply(CAR, 1.2)))).distance < 1.2 * as_car
    for other in (replace(view, detection=replace(view.detection, category="tram")), replace(view, presence=0.1)):
        assert placed(other).distance is None


def test_the_road_overrules_a_wrong_class_and_a_wild_elevation():
    van = TYPICAL_SIZES["van"].size
    view = perfect_view(MODEL, POLE, truth := true_pose(POLE, 2, 25, 180, van), van)
    as_bus = placed(replace(view, detection=replace(view.detection, category="bus")))
    assert np.linalg.norm(as_bus.pose.t - truth.t) < 1.5
    sunk = Pose.from_viewpoint(view.azimuth, view.elevation - 14).seen_by(POLE.facing(view.pose.ray))
    assert rotation_angle(placed(replace(view, pose=sunk, category="van", keypoints={})).pose.R, truth.R) < 3


def test_a_told_size_is_in_rows_and_tracks_without_a_camera():
    extras = Extras(detections=True, video=True, sizes=True)
    view = replace(seen_from(0), category="van", size=CAR, neighbours=(Match("a", 0, 0, 0, 1),))
    source, tracks = Source("clip", Path("clip"), frame=0, time=0.0), Tracks(Format.JSONL, extras, 1)
    views = replace(view, detection=replace(view.detection, track=1)), replace(view, presence=0.1)
    text = format_header(Format.CSV, extras) + "".join(
        format_row(Format.CSV, to_record(Result(source, one), extras), extras) for one in views
    )
    row, nothing = csv.DictReader(io.StringIO(text))
    assert (row["category"], float(row["length"]), nothing["length"], row.get("tx")) == ("van", CAR.length, "", None)
    assert json.loads(tracks.add(row) + tracks.finish())["width"] == CAR.width


def test_kitti_s_box_is_level_and_about_its_reference_camera():
    camera = replace(POLE, roll=5, origin=(0.06, 0, 0))
    cuboid = cuboid_of(true_pose(camera, 3, 20, 180), CAR, 180, camera)
    assert cuboid == pytest.approx((CAR.height, CAR.width, CAR.length, 2.94, 8, 20, -np.pi / 2), abs=0.01)


def test_a_camera_file_gives_metres_in_every_format(command, street, tmp_path):
    (picture, box), camera = street, {"fx": 800, "fy": 800, "cx": 500, "cy": 180}
    write(tmp_path / "a.png", picture)
    write(tmp_path / "camera.json", json.dumps(camera))
    write(tmp_path / "boxes.csv", f"image,x1,y1,x2,y2\na.png,{','.join(map(str, box))}\n")

    def run(*options):
        given = "--boxes", "boxes.csv", "--camera", "camera.json", "--model", "shipped"
        return command("predict", *given, *options, cwd=tmp_path).stdout

    row, [cells] = json.loads(run("--format", "jsonl")), csv.DictReader(io.StringIO(run("--format", "csv")))
    assert "keypoints" not in row
    assert row["distance"] == pytest.approx(np.linalg.norm(row["pose"]["t"]), abs=1e-3)
    assert row["distance"] == pytest.approx(800 * row["size"][2] / box.height, rel=0.3)
    assert np.diag([1, -1, -1]) @ row["pose"]["R"] == pytest.approx(np.array(row["rotation"]))
    assert [float(cells[name]) for name in ("tx", "ty", "tz", *Size._fields)] == row["pose"]["t"] + row["size"]
    run("--format", "kitti", "--output", "out")
    numbers = [float(word) for word in (tmp_path / "out/a.txt").read_text().split()[8:14]]
    assert numbers == pytest.approx(
        [*row["size"][::-1], *row["pose"]["t"] + np.array([0, numbers[0] / 2, 0])], abs=2e-3
    )
