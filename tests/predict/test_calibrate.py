import json
import shutil
import socket
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from predict import Box, Camera, Detection, Predictor, Size, SvpError
from predict.calibrate import calibrate, draw_grid
from predict.calibrate.solving import solve
from predict.calibrate.surveying import MOST_FRAMES, survey
from predict.detect import Finder
from predict.jobs.outcomes import Request
from predict.model import SHIPPED_MODEL
from tests.layouts import write
from tests.traffic import CAR, SIZE, perfect_view, true_pose
from viewpoint.formats.camera_file import parse_camera
from viewpoint.formats.video import writing_video

PREDICTOR = Predictor.load(SHIPPED_MODEL)
MODEL, POLE = PREDICTOR.model, Camera(1200, 1200, 640, 360, pitch=15, roll=2, height=8)


def fleet(camera, count=30, rows=(60, 660)):
    """Whole cars of varied sizes, anywhere on the road between those rows of the picture."""
    rng, views = np.random.default_rng(0), []
    while len(views) < count:
        x, y, z = camera.rays([(rng.uniform(100, 1180), rng.uniform(*rows))])[0] @ camera.from_level
        size, reach = Size(*CAR * np.exp(rng.normal(0, 0.035) + rng.normal(0, 0.02, 3))), camera.height / y
        view = perfect_view(MODEL, camera, true_pose(camera, x * reach, z * reach, rng.uniform(0, 360), size), size)
        if y > 0 and view.box.area > 500 and not any(view.cut_edges):
            views.append(replace(view, detection=replace(view.detection, track=len(views)), camera=None))
    return views


@pytest.mark.parametrize(("height", "pitch", "roll", "focal"), [(4, 5, 0, 900), (12, 25, -6, 1500), (30, 60, 3, 1300)])
def test_a_camera_is_found_within_its_stated_uncertainty(height, pitch, roll, focal):
    found = solve(MODEL, fleet(Camera(focal, focal, 640, 360, pitch=pitch, roll=roll, height=height)))
    found.check()
    errors = found.values - (focal, pitch, roll, height)
    assert np.all(np.abs(errors) < (0.06 * focal, 1.5, 1 / np.cos(np.radians(pitch)), 0.05 * height))
    assert np.all(np.abs(errors) < np.multiply(2, list(found.spreads.values())))


def test_a_level_camera_needs_its_focal_length():
    views = fleet(Camera(800, 800, 640, 360, pitch=0, roll=0, height=1.6), 12, rows=(385, 500))
    with pytest.raises(SvpError, match=r"do not settle the focal length.*--focal"):
        solve(MODEL, views).check()
    (found := solve(MODEL, views, focal=800)).check()
    assert found.values[:3] == pytest.approx((800, 0, 0), abs=found.spreads["pitch"])
    assert found.camera.height == pytest.approx(1.6, abs=0.1)


def test_one_vehicle_seen_many_times_is_not_enough():
    with pytest.raises(SvpError, match="1 whole, clear vehicles"):
        solve(MODEL, [replace(view, detection=replace(view.detection, track=1)) for view in fleet(POLE)])


def scenery(shift=0, size=(320, 180)):
    blocks = Image.fromarray(np.random.default_rng(0).integers(0, 255, (30, 80, 3), np.uint8))
    return blocks.resize((960, 360), Image.Resampling.NEAREST).crop((shift, 0, shift + size[0], size[1]))


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        ([scenery(4 * n) for n in range(12)], "the camera moves"),
        ([scenery(7 * (n > 24)) for n in range(40)], "the camera moves"),
        ([scenery(), scenery(size=(300, 180))], "differ in size"),
        ([scenery()] * 8, "0 whole, clear vehicles"),
        ([], "no pictures"),
    ],
    ids=["panning", "knocked", "two cameras", "an empty road", "an empty folder"],
)
def test_it_refuses_by_name(pictures, cause, tmp_path):
    for number, picture in enumerate(pictures):
        write(tmp_path / f"{number}.png", picture)
    with pytest.raises(SvpError, match=f"^{tmp_path}: .*{cause}"):
        calibrate(Finder(PREDICTOR, lambda frame, threads: []), tmp_path)


def test_a_quiet_road_is_watched_for_long_and_a_parked_car_counts_once(tmp_path):
    parked, late, looks = Box(5, 5, 40, 30), Box(20, 32, 55, 58), []
    with writing_video(tmp_path / "quiet.mp4") as add:
        for second in range(1200):
            add(np.full((64, 64, 3), 200 if second > 1100 else 50, np.uint8), second)

    def detect(frame, threads):
        looks.append(frame.size)
        return [Detection(parked)] * (len(looks) % 20 < 10) + [Detection(late)] * int(frame.array.mean() > 128)

    samples = survey(detect, Request.of(str(tmp_path / "quiet.mp4")))
    assert [found.box for sample in samples for found in sample.detections] == [parked, late]
    assert len(looks) <= MOST_FRAMES


def test_a_stream_s_password_is_not_printed():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        place = f"127.0.0.1:{deaf.getsockname()[1]}/road"
        deaf.shutdown(socket.SHUT_RDWR)
        with pytest.raises(SvpError, match=f"^rtsp://{place}: cannot be read") as caught:
            calibrate(Finder(PREDICTOR, lambda frame, threads: []), f"rtsp://admin:hunter2@{place}")
    assert "hunter2" not in str(caught.value)


def test_the_grid_lies_on_the_road():
    drawn = np.asarray(draw_grid(Image.new("RGB", SIZE), POLE))
    corner, middle = POLE.pixels(np.array([(5, 8, 25), (7.5, 8, 27.5)]) @ POLE.from_level.T).astype(int)
    assert drawn[corner[1], corner[0], 1] > 100
    assert not drawn[middle[1], middle[0]].any()


def test_the_command_prints_a_camera_file_and_draws_its_grid(command, assets, tmp_path):
    for path in sorted((assets / "photos/roadside/images").iterdir())[::8]:
        shutil.copy(path, tmp_path)
    result = command("predict.calibrate", tmp_path, "--model", "shipped", "--draw", tmp_path / "grid")
    camera, spreads = parse_camera(result.stdout, "stdout"), json.loads(result.stdout)["uncertainty"]
    assert camera.fx == pytest.approx(1500, abs=2 * spreads["focal"])
    assert camera.pitch == pytest.approx(12.1, abs=2 * spreads["pitch"])
    assert camera.height == pytest.approx(7.5, rel=0.15)  # by its labelled distances
    assert [Image.open(path).size for path in tmp_path.glob("grid/*-grid.jpg")] == [SIZE]
