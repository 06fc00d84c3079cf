"""YOLO and COCO files as other tools write them."""

import json

import numpy as np
import pytest
from PIL import Image

from predict.inputs.boxes import read_boxes
from tests.layouts import write

PICTURE, BOX = Image.new("L", (200, 100)), "0.5 0.5 0.4 0.2"
TURNS = np.linspace(0, 2 * np.pi, 40, endpoint=False)
OUTLINE = " ".join(f"{0.5 + 0.2 * np.cos(turn):g} {0.5 + 0.1 * np.sin(turn):g}" for turn in TURNS)
SHAPES = {
    "box": BOX,
    "oriented": "0.3 0.5 0.5 0.4 0.7 0.5 0.5 0.6",
    "outline": OUTLINE,
    "labelled pose": f"{BOX} 0.4 0.5 2 0 0 0 0.6 0.55 1",
    "predicted pose": BOX + " 0.4 0.5 0.99 0.6 0.45 0.97" * 6,
}


def found(*arguments, **options):
    return [item.detection for item in read_boxes(*arguments, **options).objects]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("ending", "score", "track"), [("", None, None), ("0.9", 0.9, None), ("17", None, 17), ("0.9 17", 0.9, 17)]
)
def test_every_kind_of_yolo_row(tmp_path, shape, ending, score, track):
    write(tmp_path / "1.png", PICTURE)
    write(tmp_path / "1.txt", f"2 {SHAPES[shape]} {ending}")
    [detection] = found(tmp_path)
    assert (detection.box, detection.score, detection.track) == ((60, 40, 140, 60), score, track)


@pytest.mark.parametrize("names", ["[person, 'no', Car]", "\n  0: person\n  2: car"])
def test_an_exported_yolo_dataset_is_read_whole(tmp_path, names):
    write(tmp_path / "data.yaml", f"train: ../train/images\nkpt_shape: [2, 2]\nnames: {names}\n")
    write(tmp_path / "README.roboflow.txt", "Cars - v1\n")
    for split in ("train", "valid"):
        write(tmp_path / split / "images/a.rf.1.jpg", PICTURE)
        write(tmp_path / split / "labels/a.rf.1.txt", f"2 {BOX} 0.4 0.5 0.6 0.5\n0 0.1 0.1 0.1 0.1 0 0 0 0")
    cars = read_boxes(tmp_path).objects
    assert [car.source.path for car in cars] == [tmp_path / split / "images/a.rf.1.jpg" for split in ("train", "valid")]
    assert {(car.detection.box, car.detection.category) for car in cars} == {((60, 40, 140, 60), "car")}
    assert [one.category for one in found(tmp_path / "train/labels", classes=["0"])] == ["person"]


def test_an_exported_coco_dataset_is_read_whole_and_a_bad_box_costs_only_itself(tmp_path):
    entries = [{"image_id": 0, "category_id": 1, "bbox": box} for box in ([60, 40, 80, 20], [1, 2])]
    coco = {
        "images": [{"id": 0, "file_name": "a.jpg"}],
        "categories": [{"id": 1, "name": "car"}],
        "annotations": entries,
    }
    write(tmp_path / "README.dataset.txt", "Cars\n")
    write(tmp_path / "train/_annotations.coco.json", json.dumps(coco))
    good, bad = read_boxes(tmp_path).objects
    assert (good.source.path, good.detection.box) == (tmp_path / "train/a.jpg", (60, 40, 140, 60))
    assert "annotation 2: a.jpg: not a COCO box" in str(bad)


def test_a_detector_s_class_numbers_are_not_taken_for_coco_s(tmp_path):
    write(
        path := tmp_path / "results.json",
        json.dumps([{"image_id": 1, "category_id": n, "bbox": [0, 0, 9, 9]} for n in (1, 3)]),
    )
    assert [one.category for one in found(path)] == ["1", "3"]
    assert [one.category for one in found(path, classes=["1"])] == ["1"]
