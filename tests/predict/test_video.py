import csv
import io
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.staging import turning_clip
from benchmarks.whole_photos import smoothing_errors
from evaluation.readers import Subset, read_dataset
from predict import SvpError
from predict.video import follow
from predict.video.smoothing import Keyframe, Motion, smooth
from tests.traffic import seen_from
from viewpoint.formats.video import read_frames, writing_video
from viewpoint.geometry.angles import angle_error


def smooth_track(views):
    keyframes = []
    for view in views:
        keyframes.append(Keyframe.after(keyframes[-1] if keyframes else None, view, Motion()))
    return smooth(keyframes)


@given(st.floats(0, 360), st.floats(-4, 4), st.sets(st.integers(0, 19), max_size=5))
def test_flips_vanish_from_a_turning_track(start, turn, flipped):
    true = start + turn * np.arange(20)
    views = smooth_track([seen_from(at + 180 * (n in flipped), n / 10) for n, at in enumerate(true)])
    assert angle_error([view.azimuth for view in views], true).max() < 5


def test_smoothing_mends_a_turning_car_behind_obstacles(finder, cars, tmp_path):
    pictures, boxes, true = zip(*turning_clip(cars[0], tmp_path), strict=True)
    views = [replace(view, time=n / 10) for n, view in enumerate(finder.predictor.predict_batch(pictures, boxes))]
    before, after = (angle_error([view.azimuth for view in track], true) for track in (views, smooth_track(views)))
    assert np.sum(after > 30) <= np.sum(before > 30) / 2
    assert np.median(after) <= np.median(before)


@pytest.fixture
def clip(street, tmp_path):
    with writing_video(tmp_path / "clip.MP4") as add:
        for number in range(7):
            add(np.roll(street[0].resize((999, 399)), -6 * number, axis=1), number / 20)
    return tmp_path / "clip.MP4"


def test_a_clip_gives_rows_and_a_video_that_a_browser_plays(command, finder, browser, clip):
    clip.with_name("bad.mp4").write_text("junk")
    result = command("predict", "bad.mp4", clip.name, "--stride", 3, "--draw", ".", "--format", "csv", cwd=clip.parent)
    bad, *rows = csv.DictReader(io.StringIO(result.stdout))
    assert (result.returncode, bad["status"]) == (1, "error")
    expected = [
        (clip.name, frame, time, track) for frame, time in (("0", "0.0"), ("3", "0.15"), ("6", "0.3")) for track in "12"
    ]
    assert [(row["clip"], row["frame"], row["time"], row["track"]) for row in rows] == expected
    page = browser.new_page()
    page.goto(next(path for path in clip.parent.glob("clip*.mp4") if path.name != clip.name).as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    assert page.evaluate("document.querySelector('video').videoWidth") == 1000


def test_frames_come_in_the_order_of_their_numbers(tmp_path):
    for number in (9, 10, 100):
        Image.new("L", (8, 8)).save(tmp_path / f"f{number}.png")
    assert [(frame.image.name, frame.time) for frame in read_frames(tmp_path, 2, 4)] == [
        ("f9.png", 0),
        ("f100.png", 0.5),
    ]


def test_a_playlist_cannot_open_other_files(clip):
    (playlist := clip.with_name("list.mp4")).write_text(f"ffconcat version 1.0\nfile {clip.name}\n")
    with pytest.raises(SvpError, match="cannot be read as a video"):
        next(read_frames(playlist, 1, 1))


def test_a_real_drive(finder, assets):
    root = assets / "photos/kitti-sequence"
    frames = sorted((root / "image_02/0001").iterdir())
    errors = smoothing_errors(follow(finder, frames[0].parent), frames, read_dataset(root, subset=Subset.ALL).labels)
    (wrong_before, wrong_after), (before, after) = (errors > 30).sum(axis=0), np.median(errors, axis=0)
    assert wrong_after <= wrong_before / 2
    assert after <= before


def test_a_cut_ends_tracks_and_a_photo_may_stand_beside_a_clip(command, finder, street, photo, tmp_path):
    before, (x1, y1, x2, y2) = np.asarray(street[0]), map(round, street[1])
    after = np.where((before == before[0, 0]).all(axis=2, keepdims=True), np.uint8((60, 110, 60)), before)
    after[y1:y2, x1:x2] = after[y1:y2, x1:x2][:, ::-1]
    with writing_video(tmp_path / "cut.mp4") as add:
        for number, picture in enumerate([before] * 3 + [after] * 2):
            add(picture, number / 25)
    photo.save(tmp_path / "car.png")
    result = command("predict", "car.png", "cut.mp4", "--format", "csv", cwd=tmp_path)
    rows = [row for row in csv.DictReader(io.StringIO(result.stdout)) if float(row["x2"]) > 500 or not row["track"]]
    assert (result.returncode, [len(list(run)) for _, run in groupby(row["track"] for row in rows)]) == (0, [1, 3, 2])
    assert angle_error([float(row["azimuth"]) for row in rows], [40] * 4 + [320] * 2).max() < 8
