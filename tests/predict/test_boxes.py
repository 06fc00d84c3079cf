"""Other detectors' boxes in, and headings and KITTI labels out."""

import json
import math

import numpy as np
import pytest

from benchmarks.staging import POLE, POLE_SIZE, pole_scenes
from evaluation.readers import read_dataset
from predict import Predictor, SvpError
from predict.inputs.boxes import read_boxes
from predict.model import SHIPPED_MODEL
from tests.layouts import kitti_line, write, write_kitti
from viewpoint.formats.kitti import azimuth_to_alpha, read_calibration
from viewpoint.formats.table import read_words
from viewpoint.geometry.angles import angle_error, rotation_angle, viewpoint_to_rotation
from viewpoint.geometry.camera import Lens


def test_every_format_gives_the_same_box(street, tmp_path):
    picture, box = street
    write(photo := tmp_path / "images/val/000042.JPG", picture)
    entries = [
        {"image_id": 42, "category_id": kind, "bbox": [box.x1, box.y1, box.width, box.height]} for kind in (3, 1)
    ]
    kinds, files = [{"id": 3, "name": "Car"}, {"id": 1, "name": "person"}], [{"id": 42, "file_name": photo.name}]
    shares = f"{(box.x1 + box.x2) / 2000} {(box.y1 + box.y2) / 800} {box.width / 1000} {box.height / 400}"
    write(tmp_path / "labels/val/000042.txt", f"1 {shares} 0.9\r\n\r\n0 {shares}\r\n")
    write(tmp_path / "labels/val/classes.txt", "person\ncar\n")
    write(tmp_path / "coco.json", json.dumps({"images": files, "categories": kinds, "annotations": entries}))
    write(tmp_path / "results.json", json.dumps(entries[:1]))
    write(tmp_path / "kitti/000042.txt", kitti_line(box) + kitti_line(box, "Pedestrian"))
    write(tmp_path / "boxes.txt", f"image\tX1\ty1\tx2\ty2\n{photo.name}\t" + "\t".join(map(str, box)))
    found = [read_boxes(tmp_path / name, photo.parent) for name in ("coco.json", "results.json", "kitti", "boxes.txt")]
    for files in [*found, read_boxes(tmp_path / "labels"), read_boxes(tmp_path / "labels/val/000042.txt")]:
        [label] = files.objects
        assert (label.source.path, label.detection.box) == (photo, pytest.approx(box))
    assert [label.detection.category for label in read_boxes(tmp_path / "labels", classes=["Person"]).objects] == [
        "person"
    ]
    with pytest.raises(SvpError, match="only of car, person"):
        read_boxes(tmp_path / "labels", classes=["bus"])


def test_kitti_labels_come_back_with_their_heading_and_never_replace_the_truth(command, hog_model, street, tmp_path):
    write_kitti(tmp_path, *street)
    write(truth := tmp_path / "training/label_2/000007.txt", kitti_line(box := street[1]))
    options = "predict", "--boxes", "training", "--calib", "training/calib", "--model", hog_model, "--format", "kitti"
    assert [command(*options, "--output", "out", cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    kind, *numbers = (tmp_path / "out/000007.txt").read_text().split()
    alpha, rotation_y = math.radians(130), math.radians(130) + math.atan2((box.x1 + box.x2) / 2 - 600, 700)
    assert (kind, len(numbers)) == ("Car", 15)
    assert [float(numbers[at]) for at in (2, 3, 13)] == pytest.approx([alpha, box.x1, rotation_y], abs=1e-3)
    assert "will not replace it" in command(*options, "--output", truth.parent, cwd=tmp_path).stderr
    assert truth.read_text() == kitti_line(box)


def test_real_kitti_labels_give_their_own_rotation_y(assets):
    root, errors = assets / "photos/kitti-frames", []
    for car in read_dataset(root).labels:
        camera = read_calibration(root / f"calib/{car.source.path.stem}.txt")
        heading = car.viewpoint.azimuth + camera.bearing(camera.rays([car.detection.box.centre])[0])
        errors.append(
            azimuth_to_alpha(heading)
            - float(dict(read_words(root / f"label_2/{car.source.path.stem}.txt"))[car.source.place][14])
        )
    assert angle_error(np.degrees(errors), 0).max() < 2


def test_a_pole_camera_gives_the_heading_on_the_road_in_its_corners_too(cars, tmp_path):
    predictor, errors, offsets = Predictor.load(SHIPPED_MODEL), [], []
    for picture, box, heading in pole_scenes(cars[0], tmp_path, step=100):
        view, level = (predictor.predict(picture, box, keypoints=True, lens=one) for one in (POLE, Lens(POLE.fx)))
        errors.append(angle_error([view.heading, level.heading], heading))
        assert rotation_angle(view.rotation, viewpoint_to_rotation(heading, POLE.pitch)) < 20
        offsets.append(2 * np.divide(box.centre, POLE_SIZE) - 1)
        assert abs(offsets[-1][0]) < 0.5 or view.tilt * offsets[-1][0] < -10, "upright lines lean outwards"
        points = np.array([point[:2] for point in view.keypoints.values() if point.visible])
        assert ((box.grown(1.2)[:2] < points) & (points < box.grown(1.2)[2:])).all()
    corners = np.array(errors)[np.abs(offsets).min(axis=1) > 0.6]
    assert len(corners) == 16
    assert np.max(errors, axis=0)[0] < 15
    assert corners[:, 0].mean() < 5
    assert corners[:, 1].mean() > 1.5 * corners[:, 0].mean(), "facing the box is not enough: the pitch matters too"


def test_a_focal_length_in_millimetres_is_refused():
    with pytest.raises(SvpError, match="not in pixels"):
        Lens(35)


def test_kitti_output_has_a_file_for_every_frame_and_keeps_what_cannot_be_redone(command, hog_model, street, tmp_path):
    (picture, box), names = street, ["1", "2", "3", "x" * 244]
    for name, text in zip(names, (kitti_line(box), kitti_line(box, "Pedestrian"), "", kitti_line(box)), strict=True):
        write(tmp_path / f"image_2/{name}.png", picture)
        write(tmp_path / f"label_2/{name}.txt", text)
    for status in (0, 1):
        options = "--boxes", "label_2", "--model", hog_model, "--format", "kitti", "--output", "out"
        assert command("predict", *options, cwd=tmp_path).returncode == status
        assert [(tmp_path / f"out/{name}.txt").read_text().count("Car") for name in names] == [1, 0, 0, 1]
        write(tmp_path / "image_2/1.png", "damaged")


def test_tracking_labels_keep_their_frames_and_tracks_in_a_file_a_sequence(command, hog_model, street, tmp_path):
    for sequence in ("0001", "0002"):
        write(tmp_path / f"label_02/{sequence}.txt", "".join(f"{frame} 7 {kitti_line(street[1])}" for frame in (0, 4)))
        for frame in (0, 4):
            write(tmp_path / f"image_02/{sequence}/{frame:06}.png", street[0])
    options = "--boxes", "label_02", "--model", hog_model, "--format", "kitti", "--output", "out"
    assert command("predict", *options, cwd=tmp_path).returncode == 0
    written = {path.name: [line[:7] for line in path.read_text().splitlines()] for path in tmp_path.glob("out/*.txt")}
    assert written == {name: ["0 7 Car", "4 7 Car"] for name in ("0001.txt", "0002.txt")}


def test_coco_output_keeps_the_input_s_ids_and_a_nan_box_gives_valid_json(command, street, tmp_path):
    (picture, box), kinds = street, [{"id": 5, "name": "person"}, {"id": 9, "name": "car"}]
    boxes = [box.x1, box.y1, box.width, box.height], [math.nan, 0, 9, 9]
    entries = [{"id": n, "image_id": 42, "category_id": 9, "bbox": edges} for n, edges in enumerate(boxes)]
    write(tmp_path / "a.png", picture)
    truth = {"info": {}, "images": [{"id": 42, "file_name": "a.png"}], "categories": kinds, "annotations": entries}
    write(tmp_path / "coco.json", json.dumps(truth))
    coco, lines = (
        command("predict", "--boxes", "coco.json", "--format", form, cwd=tmp_path) for form in ("coco", "jsonl")
    )
    [answer] = json.loads(coco.stdout)["annotations"]
    assert (answer["image_id"], answer["category_id"]) == (42, 9)
    assert [json.loads(line, parse_constant=pytest.fail)["status"] for line in lines.stdout.splitlines()] == [
        "ok",
        "error",
    ]
