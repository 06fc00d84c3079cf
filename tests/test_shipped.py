"""The model in the package, as a new user meets it."""

import csv
import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from evaluation.keypoints import evaluate_keypoints, read_keypoint_labels
from evaluation.readers import Dataset, read_dataset
from evaluation.scoring import evaluate
from predict import Predictor, Status
from predict.detect import Finder
from predict.model import SHIPPED_MODEL
from render.cars.design import STYLES
from tests.layouts import keypoint_labels
from viewpoint.geometry.angles import angle_error, viewpoint_to_rotation
from viewpoint.geometry.boxes import overlaps
from viewpoint.geometry.vehicles import CAR_KEYPOINTS, TYPICAL_SIZES


@pytest.fixture(scope="module")
def shipped():
    return Predictor.load(SHIPPED_MODEL)


@pytest.fixture
def folder(photo, tmp_path):
    photo.save(tmp_path / "car.png")
    Image.linear_gradient("L").save(tmp_path / "sky.png")
    return tmp_path


def test_it_is_small_and_holds_only_generated_meshes_and_no_paths(shipped):
    assert SHIPPED_MODEL.stat().st_size - len(shipped.model.detector()) <= 30e6
    assert SHIPPED_MODEL.stat().st_size <= 35e6
    assert all(re.fullmatch(r"\w+/[a-z-]+-0-\d{3}", cad.name) for cad in shipped.model.description.cads)
    assert {Path(cad.name).name.split("-0-")[0] for cad in shipped.model.description.cads} >= set(STYLES)
    assert shipped.model.description.classes == shipped.model.detector_classes == sorted(TYPICAL_SIZES)
    assert shipped.model.description.recipe["photos"] is None
    assert b"site-packages" not in SHIPPED_MODEL.read_bytes()


def test_it_answers_when_no_model_is_named_and_every_format_gives_the_status(folder, command):
    table, sheet, lines = (command("predict", ".", "--format", form, cwd=folder) for form in ("table", "csv", "jsonl"))
    assert "Model: the shipped vehicle model" in table.stderr
    assert table.returncode == 0
    car, sky = map(json.loads, lines.stdout.splitlines())
    statuses = [row["status"] for row in csv.DictReader(io.StringIO(sheet.stdout))]
    assert statuses == [line.split()[5] for line in table.stdout.splitlines()[1:]] == [car["status"], sky["status"]]
    assert statuses == ["ok", "no-object"]
    assert sky["confidence"] < 0.5 < car["confidence"]
    assert (car["azimuth"], car["elevation"], car["tilt"]) == pytest.approx((40, 4, 0), abs=6)
    np.testing.assert_allclose(
        car["rotation"], viewpoint_to_rotation(car["azimuth"], car["elevation"], car["tilt"]), atol=1e-3
    )


@pytest.mark.parametrize("turn", [-15, 15])
def test_turning_a_picture_anticlockwise_raises_the_tilt(shipped, photo, turn):
    assert shipped.predict(photo.rotate(turn, expand=True)).tilt == pytest.approx(turn, abs=4)


def test_a_photo_with_a_margin_gets_its_car_s_box_class_and_size(shipped, street, photo):
    box = street[1]
    view = shipped.predict(street[0].crop(frame := box.grown(1.7).rounded(0)))
    assert overlaps(view.box.shifted(*frame[:2]), box) > 0.75
    assert (view.category, view.azimuth, view.size.length) == (
        "car",
        pytest.approx(40, abs=6),
        pytest.approx(4.1, abs=0.5),
    )
    assert shipped.predict(photo).box == (0, 0, *photo.size)


def test_confidence_falls_with_the_size_in_pixels_as_accuracy_does(shipped, assets):
    labels, confidences = read_dataset(assets / "photos/stanford").labels[5::15], []
    photos, true = [Image.open(label.source.path) for label in labels], [label.viewpoint.azimuth for label in labels]
    for height in (10, 16, 48):
        views = shipped.predict_batch([ImageOps.contain(photo, (9 * height, height)) for photo in photos])
        confidences.append(np.mean([view.confidence for view in views]))
        right = angle_error([view.azimuth for view in views], true) <= 30
        assert confidences[-1] == pytest.approx(right.mean(), abs=0.1)
    assert confidences[0] + 0.05 < confidences[1] < confidences[2]


def test_the_base_install_finds_vehicles_with_the_shipped_detector(shipped, street, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setattr("predict.detect.choice.exported_detr", None)
    left, right = (view for view, _, _ in Finder(shipped).find(street[0]))
    assert (left.azimuth, right.azimuth) == pytest.approx((160, 40), abs=8)
    assert overlaps(right.box, street[1]) > 0.7


def test_a_close_up_is_no_object(shipped, shards):
    [(picture, _)], keypoints = shards[1].pictures([4]), shards[1].keypoints()
    x, y = keypoints.pixels[4, keypoints.names.index("left_front_wheel")]
    assert shipped.predict(picture, (x - 22, y - 22, x + 22, y + 22)).status is Status.NO_OBJECT


def test_keypoints_land_on_the_rendered_ones_in_the_photo_s_pixels(shipped, shards):
    [(picture, box)], truth = shards[1].pictures([3]), shards[1].keypoints()
    street = Image.new("L", (900, 500), 128)
    street.paste(picture, (400, 200))
    found = shipped.predict(street, np.add(box, (400, 200) * 2), keypoints=True).keypoints
    assert list(found) == list(CAR_KEYPOINTS)
    assert (found["left_back_wheel"].visible, found["right_back_wheel"].visible) == (True, False)
    for name, pixel, visible in zip(truth.names, truth.pixels[3], truth.visible[3], strict=True):
        assert not visible or np.hypot(*(found[name][:2] - pixel - (400, 200))) < 0.1 * box.width


def test_exported_keypoints_are_labels_once_they_are_corrected(folder, shards, command):
    exported = json.loads(command("predict", "car.png", "--format", "coco", cwd=folder).stdout)
    truth = keypoint_labels(shards[0], 2, "car.png")
    assert exported["categories"][0]["keypoints"] == truth["categories"][0]["keypoints"]
    exported["annotations"][0]["keypoints"] = truth["annotations"][0]["keypoints"]
    (folder / "points.json").write_text(json.dumps(exported))
    assert command("evaluation", folder / "points.json").stdout.split()[-2:] == ["100.0", "100.0"]
    row = json.loads(
        command("predict", "car.png", "--keypoints", "--format", "jsonl", "--draw", "drawn", cwd=folder).stdout
    )
    assert list(row["keypoints"]["left_front_wheel"]) == ["x", "y", "visible", "score"]
    assert (folder / "drawn/car.jpg").is_file()


@pytest.mark.parametrize(
    ("dataset", "step", "median", "within_30"),
    [("stanford", 5, 4.2, 98), ("kitti-visible", 1, 2, 97), ("kitti-occluded", 1, 5, 87)],
)
def test_real_photos(shipped, assets, dataset, step, median, within_30):
    scores = evaluate(shipped, Dataset(dataset, read_dataset(assets / "photos" / dataset).labels[::step])).scores
    assert scores.azimuth.median <= median
    assert scores.azimuth.within[30] >= within_30
    assert scores.calibration_error <= 0.08


def test_real_keypoints_and_photos_of_other_things(shipped, assets):
    labels = Path(__file__).parents[1] / "benchmarks/stanford_keypoints.json"
    assert evaluate_keypoints(shipped, read_keypoint_labels(labels, assets / "photos/stanford"))[0]["mean"].pck >= 85
    views = shipped.predict_batch(sorted((assets / "photos/no-vehicle").glob("*.jpg"))[1::2])
    assert np.mean([view.confidence < 0.5 for view in views]) >= 0.95
