"""Users' own boxes and tracks on video, by the command and from Python."""

import csv
import io
import json

import cv2
import numpy as np
import pytest
import supervision as sv

from predict import Camera, Detection, SvpError
from predict.inputs.boxes import read_clip_boxes
from predict.video import Tracker, to_supervision
from predict.video.stillness import Stillness
from tests.layouts import kitti_line, write
from viewpoint.formats.video import writing_video
from viewpoint.geometry.boxes import Box

STEP = 12  # pixels a frame


@pytest.fixture(scope="module")
def drive(street):
    """The hatchback's frames and boxes as it crosses to the left."""
    return [(np.roll(street[0], -STEP * n, axis=1), street[1].shifted(-STEP * n, 0)) for n in range(10)]


@pytest.mark.parametrize(
    "text",
    [
        "Frame;Track;x1;y1;x2;y2\n4;7;10,5;20;40,5;60\n5;;1;2;3;4\n6;;;;;\n",
        "5,7,10.5,20,30,40,1,-1,-1,-1\r\n6,-1,1,2,2,2,1,-1,-1,-1\r\n",
        "5 7 10.5 20 30 40 1 3 1\n6 -1 1 2 2 2 1 3 1\n6 9 1 2 2 2 0 3 1\n",
        f"4 7 {kitti_line((10.5, 20, 40.5, 60))}5 -1 {kitti_line((1, 2, 3, 4))}5 2 {kitti_line((1, 2, 3, 4), 'Tram')}",
    ],
    ids=["csv", "mot", "mot's truth", "kitti"],
)
def test_each_format_gives_the_same_boxes(text, tmp_path):
    write(path := tmp_path / "boxes.txt", text)
    found = read_clip_boxes(path)
    boxes = [(frame, one.track, one.box) for frame, boxes in found.frames.items() for one in boxes]
    assert (boxes, found.faults) == ([(4, 7, (10.5, 20, 40.5, 60)), (5, None, (1, 2, 3, 4))], [])


def test_given_tracks_keep_their_numbers_and_are_summed_up(command, hog_model, drive, tmp_path):
    with writing_video(tmp_path / "clip.mp4") as add:
        for number, (picture, _) in enumerate(drive):
            add(picture, number / 10)
    lines = [f"{n},42,{','.join(map(str, box))}\n" for n, (_, box) in enumerate(drive) if n != 4]
    write(tmp_path / "good.csv", "frame,track,x1,y1,x2,y2\n" + "".join(lines))
    write(tmp_path / "bad.csv", (tmp_path / "good.csv").read_text() + "2,5,2000,0,2100,50\n3,x,1,1,9,9\n99,1,1,1,9,9\n")
    given = "predict", "clip.mp4", "--model", hog_model, "--focal", 800, "--pitch", 0

    result = command(*given, "--boxes", "bad.csv", "--format", "csv", "--draw", "drawn", cwd=tmp_path)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["frame"], row["track"]) for row in rows if not row["error"]] == [(n, "42") for n in "012356789"]
    causes = "lies outside", "line 12: track 'x' is not a number", "up to frame 99"
    assert [
        cause in row["error"] for cause, row in zip(causes, (one for one in rows if one["error"]), strict=True)
    ] == [True] * 3
    assert (result.returncode, (tmp_path / "drawn/clip.mp4").exists()) == (1, True)

    for _ in range(2):  # the second run has nothing to predict, and must not lose the track
        command(*given, "--boxes", "good.csv", "--output", "rows.jsonl", "--tracks", "tracks.csv", cwd=tmp_path)
        [track] = csv.DictReader((tmp_path / "tracks.csv").read_text().splitlines())
        assert [track[name] for name in ("track", "first_frame", "last_frame", "frames")] == ["42", "0", "9", "9"]
        assert float(track["first_x"]) - float(track["last_x"]) == pytest.approx(9 * STEP, abs=0.2)
    assert json.loads((tmp_path / "rows.jsonl").read_text().splitlines()[0])["distance"] > 0
    assert "will not replace it" in command(*given, "--boxes", "good.csv", "--tracks", "bad.csv", cwd=tmp_path).stderr


def test_supervision_s_detections_go_in_and_cars_are_counted_across_a_line(finder, drive):
    tracker, middle = Tracker(finder.predictor, Camera(800, 800)), drive[6][1].centre[0] + 1
    line = sv.LineZone(sv.Point(middle, 0), sv.Point(middle, 400), [sv.Position.CENTER])
    for picture, box in drive:
        boxes = sv.Detections(np.array([box]), class_id=np.array([2]), data={"class_name": np.array(["Car"])})
        line.trigger(tracked := to_supervision(tracker.update(picture, boxes)))
    assert (line.in_count + line.out_count, tracked.tracker_id.tolist(), tracked["class_name"].tolist()) == (
        1,
        [1],
        ["car"],
    )
    assert tracked["azimuth"][0] == pytest.approx(40, abs=8)
    assert tracker.update(picture, sv.Detections.empty()) == []
    [view] = tracker.update(picture, [Detection(box, track=9), Detection(Box(5000, 0, 5100, 50))])
    assert view.detection.track == 9
    with pytest.raises(SvpError, match="must be later"):
        tracker.update(picture, [], time=0.5)


@pytest.mark.parametrize(("pan", "zoom", "is_fixed"), [(0, 0, True), (1, 0, False), (0, 0.01, False)])
def test_a_camera_is_fixed_whatever_the_traffic_and_the_light_do(pan, zoom, is_fixed):
    rng, is_still = np.random.default_rng(0), Stillness()
    scene = cv2.resize(rng.uniform(40, 200, (30, 54)), (320, 180), interpolation=cv2.INTER_CUBIC)
    for n in range(15):
        picture = cv2.warpAffine(
            scene, cv2.getRotationMatrix2D((160, 90), 0, 1 + zoom * n) + [[0, 0, pan * n], [0] * 3], (320, 180)
        )
        picture[60:170, 10 * n : 10 * n + 150] = scene[:110, :150]
        lit = cv2.convertScaleAbs(picture * (1 + n / 60) + rng.normal(0, 2, picture.shape))
        answer = is_still(lit, [Box(10 * n, 60, 10 * n + 150, 170).scaled(1 / 320, 1 / 180)], n / 10)
    assert answer == is_fixed
