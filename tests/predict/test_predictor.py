import io
import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import onnxruntime
import pytest
from PIL import Image

from predict import Lens, Prediction, Predictor, SvpError
from predict.draw import draw_predictions
from predict.draw.marks import GREEN
from predict.model import SHIPPED_MODEL, Model
from render.job import render_folder
from render.settings import RenderSettings
from viewpoint.errors import attempt
from viewpoint.geometry.boxes import mask_to_box


def test_paths_pictures_and_arrays_agree_alone_and_in_a_batch(predictor, photo, tmp_path):
    photo.save(path := tmp_path / "car.png")
    forms = [path, path.read_bytes(), str(path), photo, np.asarray(photo)]
    for view in [*map(predictor.predict, forms), *predictor.predict_batch(forms)]:
        assert (view.azimuth, view.elevation, view.match.cad, view.match.view) == (40, 4, "hatchback-0-001", 2)
        assert view.similarity == pytest.approx(predictor.predict(photo).similarity, abs=1e-5)


def test_one_unopened_picture_can_serve_many_boxes(predictor, photo, tmp_path):
    photo.save(tmp_path / "car.png")
    views = predictor.predict_batch([Image.open(tmp_path / "car.png")] * 30, [(0, 0, *photo.size)] * 30)
    assert [view.azimuth for view in views] == [40] * 30


def test_neighbours_come_nearest_first(predictor, photo):
    similarities = [match.similarity for match in predictor.predict(photo, top=500).neighbours]
    assert len(similarities) == 72
    assert similarities == sorted(similarities, reverse=True)


def test_a_frozen_model_flags_the_edge_of_its_elevations_and_has_no_keypoints(dinov2_model, photo):
    predictor = Predictor.load(dinov2_model, refine=False)
    view, nothing = predictor.predict(photo), predictor.predict(Image.linear_gradient("L"))
    assert (view.elevation_at_edge, view.tilt, view.status, nothing.status) == (True, None, "ok", "no-object")
    assert view.distribution.sum() == pytest.approx(1)
    with pytest.raises(SvpError, match="has no keypoints"):
        predictor.predict(photo, keypoints=True)


def test_vehicles_ten_degrees_above_the_bank_are_flagged(cars, default_model, tmp_path):
    shards = render_folder(cars[0].parent, tmp_path, RenderSettings(azimuth_step=45, elevations=(30,))).shards
    pictures = [view for shard in shards for view in shard.pictures(range(8))]
    views = Predictor.load(default_model).predict_batch(*zip(*pictures, strict=True))
    assert np.mean([view.elevation_at_edge for view in views]) >= 0.9


def test_a_stream_keeps_its_order_through_failures(predictor, photo, tmp_path):
    photo.save(path := tmp_path / "car.png")
    results = list(predictor.stream([(path, None), (path, (9, 9, 1, 1)), (tmp_path / "absent.png", None)] * 15))
    assert [type(result) for result in results] == [Prediction, SvpError, SvpError] * 15
    with pytest.raises(SvpError, match=r"car\.png: box"):
        predictor.predict(path, (9, 9, 1, 1))


def settled_memory():
    """Once the workers have finished what they were given."""
    while True:
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.005:
            return tracemalloc.get_traced_memory()[0]


def test_threads_can_share_a_predictor_and_its_memory_stays_flat(shards, tmp_path):
    predictor, views = Predictor.load(SHIPPED_MODEL), list(shards[0].pictures(range(24)))
    with ThreadPoolExecutor(6) as pool:
        shared = list(pool.map(lambda view: predictor.predict(*view), views))
    assert shared == [predictor.predict(*view) for view in views]
    views[0][0].save(path := tmp_path / "car.png")
    tracemalloc.start()
    results = predictor.stream((path, views[0][1], Lens(500 + number)) for number in range(420))
    sizes = [settled_memory() for number, _ in enumerate(results) if number in {64, 288}]
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 200_000, "a kept answer alone would be 3,000 bytes"


@pytest.mark.parametrize("kind", ["array", "picture", "file"])
def test_a_stream_may_refill_one_buffer(predictor, shards, kind):
    views = list(shards[0].pictures([0, 5, 9, 13]))

    def refilled():
        array, picture, file = np.array(views[0][0]), views[0][0].copy(), io.BytesIO()
        for frame, box in views:
            array[:] = frame
            picture.paste(frame)
            file.seek(0)
            frame.save(file, "BMP")
            file.seek(0)
            yield {"array": array, "picture": picture, "file": file}[kind], box

    assert [view.azimuth for view in predictor.stream(refilled())] == [0, 100, 180, 260]


def test_with_a_camera_the_rotation_is_to_that_camera(predictor, street):
    camera, (picture, box) = Lens(300), street
    plain, view = predictor.predict(picture, box), predictor.predict(picture, box, lens=camera)
    nose = view.rotation @ (0, -1, 0)
    assert (view.azimuth, view.elevation) == pytest.approx((plain.azimuth, plain.elevation))
    assert view.heading - view.azimuth == pytest.approx(np.degrees(np.arctan2(box.centre[0] - 500, 300)))
    assert np.degrees(np.arctan2(-nose[0], nose[2])) == pytest.approx(view.heading, abs=1.5)


FORKED = """
import multiprocessing, sys
from viewpoint.errors import attempt
from predict import Predictor

def reload():
    global predictor
    predictor = Predictor.load("shipped")

def azimuth(path):
    return predictor.predict(path).azimuth

predictor = Predictor.load()
print(azimuth(sys.argv[1]))
for initializer in (reload, None):
    with multiprocessing.get_context("fork").Pool(1, initializer) as pool:
        print(pool.apply(azimuth, [sys.argv[1]]))
"""


def test_a_program_hears_of_its_model_can_fork_and_leaves_nothing_at_home(photo, tmp_path):
    photo.save(tmp_path / "car.png")
    (home := tmp_path / "home").mkdir()
    plain = {
        name: value for name, value in os.environ.items() if not name.endswith(("TELEMETRY", "_HOME")) and name != "CI"
    }
    options = {"cwd": tmp_path, "env": plain | {"HOME": str(home)}, "timeout": 60}
    result = subprocess.run([sys.executable, "-c", FORKED, "car.png"], capture_output=True, text=True, **options)
    assert result.stderr == "Model: the shipped vehicle model\n"
    assert list(map(float, result.stdout.split())) == pytest.approx([40] * 3, abs=6)
    assert not list(home.iterdir())


def test_the_default_model_is_the_working_folder_s(hog_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Predictor.load().model.path == SHIPPED_MODEL
    (tmp_path / "data/models").mkdir(parents=True)
    shutil.copy(hog_model, "data/models/model.h5")
    assert len(Predictor.load().model.bank) == 72


def test_bad_model_files_are_named(hog_model, shards, photo, tmp_path):
    (tmp_path / "cut.h5").write_bytes(hog_model.read_bytes()[:100_000])
    with h5py.File(shutil.copy(hog_model, tmp_path / "broken.h5"), "r+") as file:
        file["encoder"][:50] = 255
        del file["encoder"].attrs["crc32"]
    for path, cause in [
        (tmp_path / "cut.h5", "damaged"),
        (tmp_path / "broken.h5", "its encoder does not load"),
        (shards[0].path, "not an svp-model"),
    ]:
        with pytest.raises(SvpError, match=f"{path.name}: {cause}"):
            Predictor.load(path).predict(photo)


def test_the_drawn_edges_follow_the_matching_render(predictor, shards):
    [(picture, box)] = shards[1].pictures([7])
    drawing = np.asarray(draw_predictions(predictor.model, picture, [predictor.predict(picture, box)]), int)
    green = (np.abs(drawing - GREEN).sum(axis=2) < 150).reshape(176, 3, 256, 3).any(axis=(1, 3))
    with h5py.File(shards[1].path) as file:
        mask = file["masks"][7] > 127
    outline = np.argwhere(mask & ~np.roll(mask, -1, axis=0))
    assert np.mean([green[y - 2 : y + 3, x - 2 : x + 3].any() for y, x in outline]) > 0.9
    assert 0.03 < green[mask].mean() < 0.4


@pytest.mark.parametrize("name", ["bank", "encoder", "labels"])
def test_zeros_in_a_model_are_damage(hog_model, tmp_path, name):
    with h5py.File(path := shutil.copy(hog_model, tmp_path), "r+") as file:
        file[name][-1:] = np.zeros_like(file[name][-1:])
        if name == "bank":  # as in a file with no checksums
            del file[name].attrs["crc32"]
    with pytest.raises(SvpError, match=r"model\.h5: damaged"):
        Predictor.load(path)


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_a_model_cannot_name_other_files(hog_model, tmp_path, kind):
    with h5py.File(path := shutil.copy(hog_model, tmp_path), "r+") as file:
        del file["meshes/0/tones"]
        if kind == "link":
            file["meshes/0/tones"] = h5py.ExternalLink(hog_model, "meshes/0/tones")
        elif kind == "storage":
            file.create_dataset("meshes/0/tones", (9,), "u1", external=[(hog_model, 0, 9)])
        else:
            (layout := h5py.VirtualLayout((9,), "u1"))[:] = h5py.VirtualSource(hog_model, "encoder", (9,))
            file.create_virtual_dataset("meshes/0/tones", layout)
    with pytest.raises(SvpError, match="meshes/0/tones leads to another file"):
        Predictor.load(path)


@pytest.mark.parametrize("mapped", [False, True])
def test_copying_over_a_model_in_use_does_no_harm(hog_model, photo, tmp_path, monkeypatch, mapped):
    monkeypatch.setattr("predict.model.LARGEST_READ", 1_000_000 if mapped else 1e9)
    predictor = Predictor.load(path := Path(shutil.copy(hog_model, tmp_path)))
    path.write_bytes(b"shorter")
    result = attempt(predictor.predict, photo)
    assert "overwritten while in use" in str(result) if mapped else result.azimuth == 40


def test_the_float_form_for_gpus_gives_what_int8_does(photo):
    """Unfused, the Q/DQ pairs run in float, as they do on CUDA."""
    model, options = Model(SHIPPED_MODEL), onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    crop = np.asarray(photo.resize((model.description.crop.size,) * 2))
    whole = model.encoder()([crop], [2.0])[0]["embedding"]
    unfused = onnxruntime.InferenceSession(model.onnx, options)
    floating = unfused.run(["embedding"], {"crops": crop[None], "aspects": np.float32([2.0])})[0][0, 0]
    assert whole @ floating > 0.995 * whole @ whole


def test_a_picture_with_a_margin_is_cropped_to_the_box_that_the_encoder_tells(photo):
    """The shipped encoder, with the box of what is not white for a further output."""
    predictor, picture = Predictor.load("shipped"), Image.new("RGB", (900, 600), "white")
    picture.paste(photo, (300, 250))
    model, encoder, looks = predictor.model, predictor.pipeline.encoder, []

    def with_boxes(crops, *rest):
        looks.extend(crops)
        boxes = (np.add(mask_to_box((crop[4:-4, 4:-4].min(axis=2) < 230) * np.uint8(255)), 4) for crop in crops)
        told = ({"box": box / len(crops[0]), "presence": np.float32(5)} for box in boxes)
        return [features | more for features, more in zip(encoder(crops, *rest), told, strict=True)]

    with_boxes.on_gpu = False
    model.description, predictor.pipeline.encoder = replace(model.description, finds_box=True), with_boxes
    view = predictor.predict(picture)
    assert view.box == pytest.approx((300, 250, 300 + photo.width, 250 + photo.height), abs=12)
    assert (view.azimuth, len(looks)) == (pytest.approx(40, abs=8), 2)
    assert predictor.predict(picture, (0, 0, 900, 600)).box == (0, 0, 900, 600), "a given box is kept"
