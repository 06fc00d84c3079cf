import json

import numpy as np
import pytest
from PIL import Image

from benchmarks.whole_photos import tall_cars_found
from evaluation.readers import read_dataset
from predict import SvpError
from predict.detect.checkpoints import load_detr
from predict.draw import draw_predictions
from predict.draw.marks import AMBER, GREEN
from viewpoint.formats.photo import read_photo
from viewpoint.geometry.boxes import overlaps


@pytest.fixture
def rows(command, finder, street, tmp_path):
    street[0].save(tmp_path / "a.jpg")
    Image.linear_gradient("L").save(tmp_path / "b.png")
    (tmp_path / "c.jpg").write_text("junk")
    return lambda *options: list(
        map(json.loads, command("predict", tmp_path, "--format", "jsonl", *options).stdout.splitlines())
    )


def test_every_vehicle_gets_a_row_and_so_does_a_photo_without(rows, street):
    left, right, empty, bad = rows("--detect", "--focal", 900)
    assert (left["azimuth"], right["azimuth"]) == pytest.approx((160, 40), abs=8)
    assert overlaps([right[edge] for edge in street[1]._fields], street[1]) > 0.8
    assert (right["category"], right["heading"] - right["azimuth"]) == ("car", pytest.approx(9.4, abs=1))
    assert (empty["status"], empty["azimuth"], bad["status"]) == ("no-object", None, "error")


def test_main_gives_one_row_a_photo(rows):
    car, empty, _ = rows("--main")
    assert (car["azimuth"], empty["status"]) == (pytest.approx(40, abs=8), "no-object")


def test_a_street_given_as_a_crop_is_told_of_detect(command, street, photo, tmp_path):
    for name, picture in (("street.png", street[0]), ("car.png", photo)):
        picture.save(tmp_path / name)
        assert ("--detect" in command("predict", tmp_path / name).stderr) == (name == "street.png")


def test_unknown_classes_and_files_are_named(finder, photo, tmp_path):
    with pytest.raises(SvpError, match="no class 'tank'"):
        load_detr(classes=["tank"])(read_photo(photo))
    (tmp_path / "junk.onnx").write_text("junk")
    with pytest.raises(SvpError, match=r"junk\.onnx does not load"):
        load_detr(tmp_path / "junk.onnx")(read_photo(photo))


@pytest.mark.parametrize("scale", [0.17, 8])
def test_drawings_show_edges_and_a_nose_at_any_size(finder, street, scale):
    picture, box = street[0].resize((round(1000 * scale), round(400 * scale))), street[1].scaled(scale, scale)
    drawing = draw_predictions(finder.predictor.model, picture, [finder.predictor.predict(picture, box)])
    pixels, box = np.asarray(drawing, np.int16), box.scaled(*[drawing.width / picture.width] * 2)
    green, amber = (np.argwhere(np.abs(pixels - colour).sum(axis=2) < 60) for colour in (GREEN, AMBER))
    assert box.width > 130
    assert 0.01 < len(green) / box.area < 0.2
    assert amber[:, 1].mean() < box.x1 + 0.35 * box.width, "the nose is to the left"


def test_real_streets(finder, assets):
    errors, cars = tall_cars_found(finder, read_dataset(assets / "photos/kitti-frames"))
    assert np.sum(errors <= 30) >= 0.9 * cars
