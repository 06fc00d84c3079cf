import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

from benchmarks.whole_photos import tall_cars_found
from evaluation.readers import read_dataset
from evaluation.scoring import evaluate
from predict import SvpError
from predict.detect import load_detector
from predict.detect.checkpoints import DETR, exported_detr
from predict.detect.classes import choose_classes
from predict.draw import draw_predictions
from predict.draw.marks import AMBER, GREEN
from tests.layouts import write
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


def test_unknown_classes_and_files_are_named(finder, tmp_path):
    with pytest.raises(SvpError, match="no class 'tank'"):
        load_detector(finder.predictor.model, classes=["tank"])
    (tmp_path / "junk.onnx").write_text("junk")
    with pytest.raises(SvpError, match=r"junk\.onnx does not load"):
        load_detector(finder.predictor.model, tmp_path / "junk.onnx")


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


@pytest.mark.parametrize("size", [(16_000, 2000), (50_000, 200), (30, 9000)])
def test_a_long_thin_photo_s_drawing_is_about_its_size(finder, photo, size):
    picture = photo.resize(size)
    drawing = draw_predictions(
        finder.predictor.model, picture, [replace(finder.predictor.predict(picture), presence=1)]
    )
    assert drawing.width * drawing.height < 3 * size[0] * size[1]
    assert max(drawing.size) < 2**16


def test_other_datasets_class_names_are_the_detector_s():
    known = ["airplane", "bus", "car", "chair", "couch", "dining table", "motorcycle", "truck", "tv"]
    pascal = ["aeroplane", "Motorbike", "sofa", "diningtable", "tvmonitor", "chairs", "bus"]
    assert choose_classes(pascal, known) == set(known) - {"car", "truck"}


def test_cars_are_looked_for_beside_other_classes(finder, street, tmp_path):
    write(tmp_path / "a.png", street[0])
    rows = [
        f"a.png,{','.join(map(str, box))},40,{name}" for box, name in ((street[1], "car"), ((0, 0, 9, 9), "bicycle"))
    ]
    write(tmp_path / "labels.csv", "\n".join(["image,x1,y1,x2,y2,azimuth,category", *rows]))
    [(label, guess)] = evaluate(finder.predictor, read_dataset(tmp_path), detect=True).pairs
    assert label.detection.category == guess.detection.category == "car"


def test_a_read_only_home_leaves_the_detector_somewhere_else_to_be_kept(finder, photo, tmp_path, monkeypatch):
    exported = exported_detr(DETR)
    write(tmp_path / "file", "no folder can be made in it")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("predict.detect.export.export_detector", lambda name, downloads: exported.read_bytes())
    detr = load_detector(finder.predictor.model, "detr")
    assert [found.category for found in detr(read_photo(ImageOps.expand(photo, 90, "grey")))] == ["car"]
    assert len(list(tmp_path.glob("svp-cache-*/*.onnx"))) == 1
